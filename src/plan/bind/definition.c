#include "plan/bind/definition.h"

#include "plan/bind/assign.h"
#include "plan/bind/relation.h"
#include "plan/bind/type_name.h"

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
