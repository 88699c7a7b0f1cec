#include "plan/bind/definition.h"

#include "expr/simplify/simplify.h"
#include "plan/bind/change/assign.h"
#include "plan/bind/expression/type_name.h"
#include "plan/bind/from/relation.h"

static bool start_binder(const Definer *definer, Planner *planner, Binder *out) {
    *planner = (Planner){.plan = arena_alloc(definer->arena, sizeof(Plan), definer->err),
                         .arena = definer->arena,
                         .session = definer->options.session,
                         .err = definer->err};
    TRY(planner->plan);
    planner->plan->session = planner->session;
    *out = (Binder){.planner = planner,
                    .catalog = definer->catalog,
                    .options = &definer->options,
                    .err = definer->err};
    return true;
}

bool define_column_type(const Definer *definer, const AstColumn *column, uint8_t open_scale,
                        Type *out, bool *is_open) {
    Planner planner;
    Binder binder;
    TRY(start_binder(definer, &planner, &binder) && bind_type(&binder, column->type, out));
    *is_open = out->id == TYPE_NUMERIC && out->precision == 0;
    TRY(bind_column_type(&binder, column, out));
    if (*is_open) *out = type_with_shown_scale(type_numeric(NUMERIC_MAX_DIGITS, open_scale), 0);
    return true;
}

bool define_type(const Definer *definer, const AstType *ast, Type *out) {
    Planner planner;
    Binder binder;
    return start_binder(definer, &planner, &binder) && bind_type(&binder, ast, out);
}

bool define_argument(const Definer *definer, const AstExpr *ast, uint32_t number, Type type,
                     Value *out) {
    Planner planner;
    Binder binder;
    TRY(start_binder(definer, &planner, &binder));
    Clause clause = {.binder = &binder, .scope = &(Scope){0}, .name = "EXECUTE parameters"};
    ExprBuilder builder = builder_at(&binder, ast_start(ast));
    const Expr *value = NULL;
    TRY(bind_expr(&clause, ast, &value));
    if (binder.subquery_count > 0)
        return FAIL_AT(builder.err, builder.position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "cannot use subquery in EXECUTE parameter");
    if (value->type.id == TYPE_UNKNOWN && !value->value.is_null) {
        const String *text = &value->value.as.string;
        return parameter_read(&builder, type, string_text(text), text->length, out);
    }
    if (type.id == TYPE_LIST && value->type.id == TYPE_LIST)
        TRY(type_lists(type_leaf(type), type_list_depth(value->type), builder.arena, &type,
                       builder.err));
    TRY(build_closed_type(&builder, value, &type));
    if (cast_context(value->type, type) > CAST_ASSIGNMENT)
        return FAIL_AT(builder.err, builder.position, SQLSTATE_DATATYPE_MISMATCH,
                       "parameter $%u of type %s cannot be coerced to the expected type %s", number,
                       type_label(value->type).text, type_label(type).text);
    TRY(value = build_cast(&builder, value, type, CAST_ASSIGNMENT));
    return expr_evaluate_constant(value, builder.arena, out, builder.err);
}

bool define_default(const Definer *definer, const AstColumn *column, Type type) {
    if (!column->default_value) return true;
    Planner planner;
    Binder binder;
    TRY(start_binder(definer, &planner, &binder));
    TargetColumn target = {.name = column->name.text, .type = type, .definition = column};
    const Expr *value = NULL;
    return bind_assigned(&(Clause){.binder = &binder}, &target, NULL, &value) &&
           target_assign(&binder, &target, &value);
}

bool define_query(const Definer *definer, const AstQuery *query, LakeColumns *out) {
    Planner planner;
    Binder binder;
    TRY(start_binder(definer, &planner, &binder));
    TRY(bind_statement(&planner, query, definer->catalog, &definer->options));
    const Plan *plan = planner.plan;
    for (uint32_t i = 0; i < plan->root->outputs.count; i++) {
        LakeColumn column = {.name = plan->result_names[i],
                             .type = plan->columns.items[plan->root->outputs.items[i]].type};
        TRY(PLAN_PUSH(&planner, out, column));
    }
    return true;
}

bool define_view(const Definer *definer, const CatalogRelation *view) {
    Planner planner;
    Binder binder;
    Source source = {0};
    TRY(start_binder(definer, &planner, &binder) && bind_view(&binder, view, &source));
    for (uint32_t i = 0; i < source.columns.count; i++)
        TRY(column_check_readable(&source.columns.items[i], 0, definer->err));
    return true;
}
