#include "expr/function.h"

#include "base/cancel_watch.h"

extern const FunctionTopic general_topic, number_topic, text_topic, time_topic, nested_topic,
    json_topic, catalog_topic;

const FunctionTopic *const function_topics[] = {
    &general_topic, &number_topic, &text_topic,    &time_topic,
    &nested_topic,  &json_topic,   &catalog_topic, NULL,
};

const Function *function_next(FunctionCursor *cursor, const char *name) {
    for (; function_topics[cursor->topic]; cursor->topic++, cursor->table = 0) {
        const Function *const *tables = function_topics[cursor->topic]->tables;
        for (; tables[cursor->table]; cursor->table++, cursor->next = NULL) {
            const Function *row = cursor->next ? cursor->next : tables[cursor->table];
            for (; row->name; row++) {
                if (name && (row->name[0] != name[0] || strcmp(row->name, name) != 0)) continue;
                cursor->next = row + 1;
                return row;
            }
        }
    }
    return NULL;
}

bool call_set_null(const Call *call, size_t row) {
    TRY(vector_add_validity(call->result, call->scratch, call->err));
    bitmap_clear(call->result->validity, row);
    return true;
}

bool session_check_cancelled(const ExprSession *session, Error *err) {
    return cancel_check_thread(err) && (!session || cancel_check(session->cancelled, err));
}

bool call_check_cancelled(const Call *call) {
    return session_check_cancelled(call->expr->session, call->err);
}
