#include "expr/function.h"

extern const FunctionTopic general_topic, number_topic, text_topic, time_topic, nested_topic,
    json_topic;

const FunctionTopic *const function_topics[] = {
    &general_topic, &number_topic, &text_topic, &time_topic, &nested_topic, &json_topic, NULL,
};

bool call_set_null(const Call *call, size_t row) {
    TRY(vector_add_validity(call->result, call->scratch, call->err));
    bitmap_clear(call->result->validity, row);
    return true;
}
