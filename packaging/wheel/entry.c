// Exports the tarn command from the wheel's library, so that the wheel holds the engine only once.
#include "entry.h"

int main(int argc, char **argv);

__attribute__((visibility("default"))) int tarn_command(int argc, char **argv) {
    return main(argc, argv);
}
