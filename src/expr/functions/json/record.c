#include "expr/functions/json/record.h"

#include "expr/build/overload.h"
#include "expr/functions/json/json_call.h"
#include "expr/hidden_functions.h"
#include "expr/signature.h"
#include "vector/json/value.h"

enum { ONE_OBJECT, ARRAY_OF_OBJECTS };

static bool fail_shape(const Call *call) {
    return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "argument of %s must be %s",
                call->expr->function->name,
                call_variant(call) == ONE_OBJECT ? "an object" : "an array of objects");
}

static bool add_record(const Call *call, TextCursor object, ListBuilder *out) {
    if (json_kind(object) != JSON_OBJECT) return fail_shape(call);
    Datum record;
    TRY(json_read(type_element(call->result->type), object, call_style(call), call->scratch,
                  &record, call->err));
    list_builder_add(out, &record);
    return true;
}

static bool records_list(const Call *call, size_t row, ListBuilder *out) {
    bool is_null = call_arg_is_null(call, 0, row);
    if (call_variant(call) == ONE_OBJECT)
        return add_record(call, is_null ? cursor_over("{}") : call_json(call, 0, row), out);
    if (is_null) return true;
    TextCursor array = call_json(call, 0, row);
    if (json_kind(array) != JSON_ARRAY) return fail_shape(call);
    for (JsonItems items = json_items(array); json_next(&items);)
        TRY(add_record(call, items.value, out));
    return true;
}
LIST_KERNEL(records)

enum { FLAGS = FUNCTION_CAN_FAIL | FUNCTION_HANDLES_NULLS };

const Function record_functions[] = {
    {"json_to_record", "(j json) -> array", records, FLAGS, ONE_OBJECT},
    {"jsonb_to_record", "(j jsonb) -> array", records, FLAGS, ONE_OBJECT},
    {"json_to_recordset", "(j json) -> array", records, FLAGS, ARRAY_OF_OBJECTS},
    {"jsonb_to_recordset", "(j jsonb) -> array", records, FLAGS, ARRAY_OF_OBJECTS},
};

static const Function *find_function(const char *name) {
    for (size_t i = 0; i < COUNT_OF(record_functions); i++)
        if (strcmp(record_functions[i].name, name) == 0) return &record_functions[i];
    return NULL;
}

bool json_record_function_exists(const char *name) {
    return find_function(name) != NULL;
}

const Expr *build_json_records(const ExprBuilder *builder, const char *name,
                               const Expr *const *args, uint32_t count, Type record) {
    const Function *function = find_function(name);
    TypeId wanted = signature_parse(function->signature).parameters[0].id;
    if (count != 1 || (args[0]->type.id != wanted && args[0]->type.id != TYPE_UNKNOWN)) {
        overload_error(builder, name, args, count, false);
        return NULL;
    }
    const Expr *json = build_cast(builder, args[0], type_of(wanted), CAST_IMPLICIT);
    Type list;
    if (!json || !type_list(record, builder->arena, &list, builder->err)) return NULL;
    return build_bound_call(builder, function, list, &json, 1);
}
