#include "expr/function.h"

extern const Function clock_functions[];
extern const Function datetime_arithmetic_functions[];
extern const Function at_time_zone_functions[];
extern const Function extract_functions[];
extern const Function field_functions[];
extern const Function date_trunc_functions[];
extern const Function bucket_functions[];
extern const Function span_functions[];
extern const Function justify_functions[];
extern const Function make_functions[];
extern const Function epoch_functions[];
extern const Function time_format_functions[];

static const Function *const tables[] = {clock_functions,
                                         datetime_arithmetic_functions,
                                         at_time_zone_functions,
                                         extract_functions,
                                         field_functions,
                                         date_trunc_functions,
                                         bucket_functions,
                                         span_functions,
                                         justify_functions,
                                         make_functions,
                                         epoch_functions,
                                         time_format_functions,
                                         NULL};

const FunctionTopic time_topic = {"Dates and times", tables};
