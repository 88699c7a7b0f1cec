#include "cli/command/arguments.h"

#include <sys/stat.h>

#include "catalog/foreign/rest_options.h"
#include "engine/config/value.h"
#include "engine/local.h"

const char usage_text[] =
    "tarn runs analytical SQL over Parquet files.\n"
    "\n"
    "Usage:\n"
    "  tarn [OPTIONS]                        Query the files in the working directory\n"
    "  tarn open LOCATION [OPTIONS]          Query and store tables in the folder LOCATION\n"
    "  tarn server --config FILE             Serve PostgreSQL clients\n"
    "  tarn server --config FILE --check     Check the configuration, and exit\n"
    "  tarn backup LOCATION DESTINATION      Copy the tables in LOCATION, even in use\n"
    "\n"
    "Without -c or -f, SQL comes from standard input. At a terminal, that is a shell.\n"
    "\n"
    "Options:\n"
    "  -c, --command SQL       Statements to run; may be repeated\n"
    "  -f, --file FILE         A script to run, or - for standard input; likewise\n"
    "  -v, --set NAME=VALUE    A variable, for :NAME or :'NAME' in SQL; likewise\n"
    "  --format FORMAT         table (the default), csv, tsv, json, jsonl, markdown,\n"
    "                          arrow or plain\n"
    "  --max-rows N            The rows of a table on a terminal: 40, or 0 for all\n"
    "  --workers N             Worker threads; the default is one for each CPU\n"
    "  --memory SIZE           The budget, such as 512m or 25%; the default is 60%\n"
    "  --spill-directory DIR   Where data goes that does not fit in memory\n"
    "  --spill-limit SIZE      The most that it may take there\n"
    "  --kind iceberg          LOCATION is the URL of an Iceberg REST catalog\n"
    "  --warehouse NAME        A warehouse in that catalog\n"
    "  --property KEY=VALUE    A property for that catalog; may be repeated\n"
    "  -h, --help              Show this help\n"
    "  -V, --version           Show the version\n"
    "\n"
    "Example:\n"
    "  tarn -c \"SELECT count(*) FROM 'hits.parquet'\"\n";

#define BAD_USAGE(err, ...) FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, __VA_ARGS__)

typedef struct Flag {
    const char *name;
    Command command; // The one that takes it.
    bool (*read)(const char *value, Arguments *out, Error *err);
    const char *option; // In its place, the name of a LocalOption.
} Flag;

static bool read_script(const char *value, Arguments *out, Error *err) {
    UNUSED(err);
    out->scripts[out->script_count++] = (ScriptArgument){value};
    return true;
}

static bool read_script_file(const char *value, Arguments *out, Error *err) {
    UNUSED(err);
    out->scripts[out->script_count++] = (ScriptArgument){value, .is_file = true};
    return true;
}

static bool read_config_file(const char *value, Arguments *out, Error *err) {
    if (out->config_file) return BAD_USAGE(err, "given twice");
    out->config_file = value;
    return true;
}

static bool read_format(const char *value, Arguments *out, Error *err) {
    return format_parse(value, &out->print.format, err);
}

static bool read_max_rows(const char *value, Arguments *out, Error *err) {
    return config_parse_count(value, 0, HIGHEST_MAX_ROWS, &out->print.max_rows, err);
}

static bool read_kind(const char *value, Arguments *out, Error *err) {
    out->is_catalog = strcmp(value, "iceberg") == 0;
    return out->is_catalog || strcmp(value, "pivotlake") == 0 || strcmp(value, "pivot") == 0 ||
           BAD_USAGE(err, "expected pivotlake or iceberg, not \"%s\"", value);
}

static bool read_warehouse(const char *value, Arguments *out, Error *err) {
    out->warehouse = value;
    return *value || BAD_USAGE(err, "the value is missing");
}

static bool read_assignment(const char *value, Assignments *out, Error *err) {
    if (!strchr(value, '=') || value[0] == '=') return BAD_USAGE(err, "expected KEY=VALUE");
    if (out->count == MAX_ASSIGNMENTS)
        return BAD_USAGE(err, "given more than %d times", MAX_ASSIGNMENTS);
    out->items[out->count++] = value;
    return true;
}

static bool read_property(const char *value, Arguments *out, Error *err) {
    return read_assignment(value, &out->properties, err);
}

static bool read_variable(const char *value, Arguments *out, Error *err) {
    return read_assignment(value, &out->variables, err);
}

static const Flag flags[] = {
    {"-c", COMMAND_SQL, read_script},
    {"--command", COMMAND_SQL, read_script},
    {"-f", COMMAND_SQL, read_script_file},
    {"--file", COMMAND_SQL, read_script_file},
    {"-v", COMMAND_SQL, read_variable},
    {"--set", COMMAND_SQL, read_variable},
    {"--format", COMMAND_SQL, read_format},
    {"--max-rows", COMMAND_SQL, read_max_rows},
    {"--kind", COMMAND_SQL, read_kind},
    {"--warehouse", COMMAND_SQL, read_warehouse},
    {"--property", COMMAND_SQL, read_property},
    {"--workers", COMMAND_SQL, .option = "workers"},
    {"--memory", COMMAND_SQL, .option = "memory"},
    {"--spill-directory", COMMAND_SQL, .option = "spill_directory"},
    {"--spill-limit", COMMAND_SQL, .option = "spill_limit"},
    {"--config", COMMAND_SERVER, read_config_file},
};

typedef struct Parser {
    char **next;
    bool opens;                         // The word "open" has been seen.
    const char *sql_flag, *server_flag; // One of each kind that has been seen.
} Parser;

// Takes `--name value` and `--name=value`.
static bool parse_flag(Parser *parser, const char *word, Arguments *out, Error *err) {
    if (strcmp(word, "--check") == 0) {
        parser->server_flag = word;
        out->only_checks = true;
        return true;
    }
    size_t length = strcspn(word, "=");
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if (strlen(flag->name) != length || memcmp(flag->name, word, length) != 0) continue;
        const char *value = word[length] ? word + length + 1 : *parser->next++;
        if (!value) return BAD_USAGE(err, "%s needs a value", flag->name);
        *(flag->command == COMMAND_SQL ? &parser->sql_flag : &parser->server_flag) = flag->name;
        if (flag->option ? local_option_find(flag->option)->read(value, &out->database, err)
                         : flag->read(value, out, err))
            return true;
        error_context(err, "%s", flag->name);
        return false;
    }
    const char *bare = word + strspn(word, "-");
    bool is_format = format_parse(bare, &(OutputFormat){0}, err); // As other shells have -csv.
    error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE, "unknown option \"%.*s\"", (int)length,
              word);
    if (is_format) error_hint(err, "Write --format %s.", bare);
    return false;
}

// Other shells take a file or a folder here.
static bool fail_unknown_command(const char *word, Error *err) {
    error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE, "unknown command \"%s\"", word);
    if (strchr(word, ' ')) error_hint(err, "Put -c before SQL.");
    struct stat status;
    if (stat(word, &status) != 0) return false;
    if (S_ISDIR(status.st_mode))
        error_hint(err, "To use its tables, run: tarn open %s", word);
    else
        error_hint(err, "Run a script with -f, or query a file with: tarn -c \"FROM '%s'\"", word);
    return false;
}

static bool parse_word(Parser *parser, const char *word, Arguments *out, Error *err) {
    bool has_command = parser->opens || out->command != COMMAND_SQL;
    bool backs_up = out->command == COMMAND_BACKUP;
    if ((parser->opens || backs_up) && !out->location)
        out->location = word;
    else if (backs_up && !out->destination)
        out->destination = word;
    else if (has_command)
        return BAD_USAGE(err, "unexpected argument \"%s\"", word);
    else if (strcmp(word, "open") == 0)
        parser->opens = true;
    else if (strcmp(word, "server") == 0)
        out->command = COMMAND_SERVER;
    else if (strcmp(word, "backup") == 0)
        out->command = COMMAND_BACKUP;
    else
        return fail_unknown_command(word, err);
    return true;
}

static bool check_catalog(const Arguments *arguments, Error *err) {
    if (!arguments->is_catalog)
        return (!arguments->warehouse && arguments->properties.count == 0) ||
               BAD_USAGE(err, "%s needs --kind iceberg",
                         arguments->warehouse ? "--warehouse" : "--property");
    if (!arguments->location) return BAD_USAGE(err, "--kind iceberg needs \"open\" and a URL");
    if (rest_check_uri(arguments->location, err)) return true;
    error_context(err, "--kind iceberg");
    return false;
}

static bool fail_without_config(Error *err) {
    error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE, "\"server\" needs --config FILE");
    error_hint(err, "A file with this line serves the working directory on this machine: "
                    "{datastores: {default: {kind: pivotlake, location: ., default: true}}, "
                    "users: {me: {auth: {method: trust}}}}");
    return false;
}

static bool check_complete(const Parser *parser, const Arguments *arguments, Error *err) {
    if (arguments->command == COMMAND_SERVER) {
        if (parser->sql_flag)
            return BAD_USAGE(err, "\"server\" does not take %s", parser->sql_flag);
        return arguments->config_file || fail_without_config(err);
    }
    if (parser->server_flag) return BAD_USAGE(err, "only \"server\" takes %s", parser->server_flag);
    if (arguments->command == COMMAND_BACKUP) {
        if (parser->sql_flag)
            return BAD_USAGE(err, "\"backup\" does not take %s", parser->sql_flag);
        return arguments->destination ||
               BAD_USAGE(err, "\"backup\" needs a LOCATION and a DESTINATION");
    }
    if (parser->opens && (!arguments->location || !*arguments->location))
        return BAD_USAGE(err, "\"open\" needs a LOCATION");
    return check_catalog(arguments, err);
}

bool arguments_parse(int argc, char **argv, ScriptArgument *scripts, Arguments *out, Error *err) {
    *out =
        (Arguments){.command = COMMAND_SQL, .print.max_rows = DEFAULT_MAX_ROWS, .scripts = scripts};
    Parser parser = {.next = argv + 1};
    while (parser.next < argv + argc) {
        const char *word = *parser.next++;
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            out->command = COMMAND_HELP;
            return true;
        }
        if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0) {
            out->command = COMMAND_VERSION;
            return true;
        }
        TRY(word[0] == '-' ? parse_flag(&parser, word, out, err)
                           : parse_word(&parser, word, out, err));
    }
    return check_complete(&parser, out, err);
}
