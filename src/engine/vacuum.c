#include "engine/vacuum.h"

bool run_vacuum(Statement *statement, Error *err) {
    statement->command = "VACUUM";
    return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "VACUUM is not supported yet");
}
