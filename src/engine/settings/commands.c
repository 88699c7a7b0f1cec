#include "engine/settings/commands.h"

#include "engine/notices.h"
#include "engine/text_result.h"

bool run_show(Statement *statement, Error *err) {
    statement->command = "SHOW";
    const Settings *settings = &statement->connection->settings;
    if (statement->ast->setting.text) {
        NamedSetting *found = arena_alloc(statement->arena, sizeof *found, err);
        TRY(found);
        if (!settings_read(settings, statement->ast->setting.text, found, err)) {
            error_hint(err, "SHOW ALL lists the parameters, and DESCRIBE a table's columns.");
            return false;
        }
        return declare_text_columns(statement, &found->name, 1, err) &&
               set_text_rows(statement, &found->text, 1, err);
    }
    SettingList list;
    TRY(settings_list(settings, statement->arena, &list, err));
    const char **texts = arena_array(statement->arena, list.count, 3 * sizeof *texts, err);
    TRY(texts);
    const char **next = texts;
    for (uint32_t i = 0; i < list.count; i++) {
        *next++ = list.items[i].setting->name;
        *next++ = list.items[i].value.text;
        *next++ = list.items[i].setting->doc;
    }
    TRY(declare_text_columns(statement, (const char *[]){"name", "setting", "description"}, 3,
                             err));
    return set_text_rows(statement, texts, list.count, err);
}

bool run_set(Statement *statement, bool in_script, Error *err) {
    const AstStatement *ast = statement->ast;
    Connection *connection = statement->connection;
    statement->command = ast->kind == AST_STATEMENT_SET ? "SET" : "RESET";
    if (!ast->setting.text) return connection_reset_all(connection, err);
    if (ast->local && !in_script && connection->status == TRANSACTION_IDLE)
        TRY(statement_warn(statement, SQLSTATE_NO_ACTIVE_TRANSACTION,
                           "SET LOCAL can only be used in transaction blocks", err));
    return connection_set(connection, ast->setting.text, ast->value, ast->local, err);
}
