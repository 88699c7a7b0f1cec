#include "expr/function.h"

extern const Function string_functions[];
extern const Function substring_functions[];
extern const Function edit_functions[];
extern const Function letter_case_functions[];
extern const Function unicode_functions[];
extern const Function format_functions[];
extern const Function printf_functions[];
extern const Function like_functions[];
extern const Function regex_functions[];
extern const Function similar_functions[];
extern const Function distance_functions[];
extern const Function bytes_functions[];
extern const Function encoding_functions[];
extern const Function digest_functions[];

static const Function *const tables[] = {
    string_functions,      substring_functions, edit_functions,
    letter_case_functions, unicode_functions,   format_functions,
    printf_functions,      like_functions,      regex_functions,
    similar_functions,     distance_functions,  bytes_functions,
    encoding_functions,    digest_functions,    NULL};

const FunctionTopic text_topic = {"Text", tables};
