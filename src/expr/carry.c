#include "expr/carry.h"

#include "expr/aggregates/recipe.h"
#include "expr/function_index.h"
#include "expr/functions/nested/lambda.h"
#include "expr/hidden_functions.h"

// ---- Functions

extern const Function fact_functions[], privilege_functions[], server_functions[],
    cache_functions[], setting_functions[];

// It asks the session for more than its clock and its zone.
static bool needs_connection(const Function *function) {
    static const Function *const tables[] = {fact_functions, privilege_functions, server_functions,
                                             cache_functions, setting_functions};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Function *row = tables[i]; row->name; row++)
            if (row == function) return true;
    return strcmp(function->name, "age") == 0 && strstr(function->signature, "xid");
}

typedef struct FunctionKey {
    const char *name, *signature;
    int variant;
    bool is_hidden;
} FunctionKey;

static FunctionKey key_of(const Function *function, bool is_hidden) {
    const char *signature = function->signature ? function->signature : "";
    return (FunctionKey){function->name, signature, function->variant, is_hidden};
}

static bool has_key(const Function *function, FunctionKey key) {
    FunctionKey own = key_of(function, key.is_hidden);
    return function->kernel && own.variant == key.variant && strcmp(own.name, key.name) == 0 &&
           strcmp(own.signature, key.signature) == 0;
}

// NULL if there is none that can run in another process.
static const Function *find_function(FunctionKey key) {
    const Function *hidden;
    for (uint32_t i = 0; key.is_hidden && (hidden = hidden_function_at(i)); i++)
        if (has_key(hidden, key)) return hidden;
    const FunctionEntry *entry = key.is_hidden ? NULL : function_index_find(key.name);
    while (entry && !has_key(entry->function, key))
        entry = entry->next;
    return entry && !needs_connection(entry->function) ? entry->function : NULL;
}

// False if no key would lead back to it.
static bool find_key(const Function *function, FunctionKey *out) {
    *out = key_of(function, false);
    if (find_function(*out) == function) return true;
    out->is_hidden = true;
    return find_function(*out) == function;
}

const char *expr_local_function(const Expr *expr) {
    const char *found = NULL;
    if (expr->kind == EXPR_CALL && expr->function->body)
        found = expr_local_function(expr->function->body);
    else if (expr->kind == EXPR_CALL && !find_key(expr->function, &(FunctionKey){0}))
        found = expr->function->name;
    for (uint32_t i = 0; !found && i < expr->arg_count; i++)
        found = expr_local_function(expr->args[i]);
    return found;
}

static bool carry_lambda(Crate *crate, const Function **function) {
    Function own = crate_is_reading(crate) ? (Function){0} : **function;
    TRY(CRATE_UP_TO(crate, own.variant, LAMBDA_TRY));
    if (crate_is_reading(crate)) own = lambda_function((LambdaKind)own.variant);
    TRY(CRATE_NUMBER(crate, own.flags) && crate_expr_item(crate, (void *)&own.body));
    return !crate_is_reading(crate) ||
           (*function = arena_copy(crate->arena, &own, sizeof own, crate->err)) != NULL;
}

static bool carry_function(Crate *crate, void *pointer) {
    const Function **function = (const Function **)pointer;
    bool is_reading = crate_is_reading(crate), is_lambda = !is_reading && (*function)->body;
    TRY(crate_bool(crate, &is_lambda));
    if (is_lambda) return carry_lambda(crate, function);

    FunctionKey key = {0};
    TRY(CRATE_CHECK(crate, is_reading || find_key(*function, &key), "a function"));
    TRY(crate_text(crate, &key.name) && crate_text(crate, &key.signature));
    TRY(CRATE_SIGNED(crate, key.variant) && crate_bool(crate, &key.is_hidden));
    if (is_reading) *function = find_function(key);
    return CRATE_CHECK(crate, *function, "a function");
}

bool crate_set_function(Crate *crate, const SetFunction **function) {
    static const SetFunction *const all[] = {&generate_series_function, &range_function,
                                             &unnest_function};
    bool is_reading = crate_is_reading(crate);
    const char *name = !is_reading && *function ? (*function)->name : NULL;
    TRY(crate_text_or_null(crate, &name));
    const SetFunction *found = NULL;
    for (size_t i = 0; name && i < COUNT_OF(all); i++)
        if (strcmp(all[i]->name, name) == 0) found = all[i];
    if (is_reading) *function = found;
    return CRATE_CHECK(crate, found || !name, "a function");
}

// ---- Expressions

static bool has_its_arguments(const Expr *expr) {
    uint32_t count = expr->arg_count;
    switch (expr->kind) {
    case EXPR_COLUMN:
    case EXPR_CONSTANT: return count == 0;
    case EXPR_CALL:
        return !expr->function->body || expr->function->variant == LAMBDA_TRY || count > 0;
    case EXPR_CAST:
    case EXPR_NOT:
    case EXPR_IS_NULL: return count == 1;
    case EXPR_COMPARE: return count == 2;
    case EXPR_CASE: return count % 2 == 1;
    case EXPR_IN:
        for (uint32_t i = 1; i < count; i++)
            TRY(expr->args[i]->kind == EXPR_CONSTANT);
        return count > 0;
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_COALESCE: return count > 0;
    }
    return false;
}

static bool carry_details(Crate *crate, Expr *expr) {
    switch (expr->kind) {
    case EXPR_COLUMN: return CRATE_NUMBER(crate, expr->column);
    case EXPR_CONSTANT: return crate_value_of(crate, expr->type, &expr->value);
    case EXPR_COMPARE: return CRATE_UP_TO(crate, expr->op, COMPARE_NOT_DISTINCT);
    case EXPR_CALL:
        return CRATE_SHARED_OBJECT(crate, expr->function, carry_function) &&
               CRATE_CHECK(crate, expr->function, "a function");
    default: return true;
    }
}

static bool carry_session(Crate *crate, const ExprSession **session) {
    bool has_session = *session != NULL;
    TRY(crate_bool(crate, &has_session));
    if (crate_is_reading(crate)) *session = has_session ? crate->session : NULL;
    return true;
}

// expr_new works out the height again. Only a plan that is never run has placeholders.
static bool carry_node(Crate *crate, void *pointer) {
    const Expr **expr = (const Expr **)pointer;
    Expr node = crate_is_reading(crate) ? (Expr){0} : **expr;
    ALL_FIELDS(Expr, node.kind, node.position, node.type, node.arg_count, node.height,
               node.descendants, node.placeholder, node.args, node.written, node.session,
               {node.column});
    TRY(CRATE_UP_TO(crate, node.kind, EXPR_COALESCE) && CRATE_SIGNED(crate, node.position));
    TRY(crate_type(crate, &node.type) && carry_details(crate, &node));
    TRY(CRATE_NUMBER(crate, node.arg_count));
    TRY(crate_items(crate, (void *)&node.args, node.arg_count, sizeof(Expr *), crate_expr_item));
    TRY(crate_expr(crate, &node.written) && carry_session(crate, &node.session));
    TRY(CRATE_CHECK(crate, has_its_arguments(&node), "an expression"));
    return !crate_is_reading(crate) || (*expr = expr_new(node, crate->arena, crate->err)) != NULL;
}

bool crate_expr(Crate *crate, const Expr **expr) {
    return CRATE_SHARED_OBJECT(crate, *expr, carry_node);
}

bool crate_expr_item(Crate *crate, void *item) {
    const Expr **expr = (const Expr **)item;
    return crate_expr(crate, expr) && CRATE_CHECK(crate, *expr, "an expression");
}

// ---- Aggregates

// Resolving a call folds its constants, so nothing that could be evaluated may be among them.
static bool carry_stand_in(Crate *crate, void *item) {
    TRY(crate_expr_item(crate, item));
    ExprKind kind = (*(const Expr **)item)->kind;
    return CRATE_CHECK(crate, kind == EXPR_COLUMN || kind == EXPR_CONSTANT, "an aggregate");
}

static bool carry_order(Crate *crate, void *item) {
    AggregateOrder *order = item;
    ALL_FIELDS(AggregateOrder, order->descending, order->nulls_first);
    return crate_bool(crate, &order->descending) && crate_bool(crate, &order->nulls_first);
}

static bool carry_request(Crate *crate, AggregateRequest *request) {
    ALL_FIELDS(AggregateRequest, request->name, request->args, request->keys, request->order,
               request->distinct, request->within_group);
    return crate_text(crate, &request->name) && CRATE_LIST(crate, request->args, carry_stand_in) &&
           CRATE_LIST(crate, request->keys, carry_stand_in) &&
           CRATE_ITEMS(crate, request->order, request->keys.count, carry_order) &&
           crate_bool(crate, &request->distinct) && crate_bool(crate, &request->within_group) &&
           CRATE_CHECK(crate, !request->within_group || request->keys.count > 0, "an aggregate");
}

// Recipes are not shared, so that the crate's limit on depth holds for following one.
static bool carry_recipe(Crate *crate, void *item) {
    AggregateRecipe *recipe = item;
    TRY(CRATE_UP_TO(crate, recipe->step, RECIPE_COMBINING));
    if (recipe->step == RECIPE_REQUEST) return carry_request(crate, &recipe->request);
    return CRATE_ITEMS(crate, recipe->whole, 1, carry_recipe) &&
           crate_type(crate, &recipe->whole_arg_type);
}

static bool has_shape(const AggregateCall *call, const AggregateCall *shape) {
    return type_equal(call->type, shape->type) && call->state_bytes == shape->state_bytes &&
           call->flags == shape->flags && call->variant == shape->variant &&
           call->arg_count == shape->arg_count;
}

// The recipe gives all but the arguments and `arg_type`, which rewrites may have changed since.
bool crate_aggregate_call(Crate *crate, AggregateCall *call) {
    AggregateCall sent = crate_is_reading(crate) ? (AggregateCall){0} : *call;
    ALL_FIELDS(AggregateCall, sent.name, sent.ops, sent.type, sent.arg_type, sent.state_bytes,
               sent.flags, sent.range, sent.statistic, sent.args, sent.arg_count, sent.strict_count,
               sent.order_count, sent.order, sent.variant, sent.descending, sent.parameter,
               sent.finisher, sent.whole, sent.inner, sent.session, sent.recipe);
    TRY(CRATE_ITEMS(crate, sent.recipe, 1, carry_recipe));
    TRY(crate_type(crate, &sent.type) && CRATE_NUMBER(crate, sent.state_bytes));
    TRY(CRATE_NUMBER(crate, sent.flags) && CRATE_SIGNED(crate, sent.variant));
    TRY(CRATE_NUMBER(crate, sent.arg_count) && crate_type(crate, &sent.arg_type));
    TRY(crate_items(crate, (void *)&sent.args, sent.arg_count, sizeof(Expr *), crate_expr_item));
    if (!crate_is_reading(crate)) return true;

    ExprBuilder builder = {crate->arena, 0, crate->session, crate->err};
    TRY(recipe_follow(&builder, sent.recipe, call));
    call->args = sent.args;
    call->arg_type = sent.arg_type;
    return CRATE_CHECK(crate, has_shape(call, &sent), "an aggregate");
}
