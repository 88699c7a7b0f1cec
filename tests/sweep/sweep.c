// Runs each case of a suite again and again, failing one call after another. Every run must end in
// the right answer or the right error, leak nothing, and leave the connection usable.
//
//     sweep [--every | --depth N] [--case NAME] [--fault KIND] SUITE...
//
// A call is failed only the first time that its innermost N callers are met. With --every, all are.
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "faults.h"
#include "front.h"
#include "io/paths.h"
#include "world.h"

enum { DEFAULT_DEPTH = 2, SITE_SLOTS = 1 << 20, HANG_SECONDS = 60 };

static struct {
    bool fails_every_call;
    uint32_t depth;
    const char *case_name, *fault_name; // NULL for all.
} options = {.depth = DEFAULT_DEPTH};

static struct { uint64_t runs, problems; } totals;

static char current_run[256];

// One case, and what it gives without faults.
typedef struct Sweep {
    World *world;
    const Case *subject;
    uint64_t answer, state_before, state_after;
} Sweep;

// ---- Reporting

static void report(const char *problem, const Error *err) {
    (void)fprintf(stderr, "\n%s: %s\n", current_run, problem);
    if (err) (void)fprintf(stderr, "%s: %s\n", err->sqlstate, err->message);
    fault_print_stack();
    totals.problems++;
}

static void report_signal(int number) {
    report(number == SIGALRM ? "it hangs" : "it has crashed", NULL);
    (void)raise(number);
}

static void catch_signals(void) {
    struct sigaction action = {.sa_handler = report_signal, .sa_flags = SA_RESETHAND};
    sigaction(SIGALRM, &action, NULL);
    sigaction(SIGABRT, &action, NULL);
#ifndef __SANITIZE_ADDRESS__
    sigaction(SIGSEGV, &action, NULL);
#endif
}

// ---- One run

static Answer run_case(const Sweep *sweep) {
    if (sweep->subject->protocol != PROTOCOL_NONE)
        return front_run(sweep->world->front, sweep->subject);
    return world_run(sweep->world, sweep->subject->sql, sweep->subject->standard_input);
}

static Answer read_state(const Sweep *sweep) {
    if (!sweep->subject->state) return (Answer){.ok = true};
    return world_run(sweep->world, sweep->subject->state, NULL);
}

static void expect(Answer answer, uint64_t digest, const char *problem) {
    if (!answer.ok || answer.digest != digest) report(problem, answer.ok ? NULL : &answer.err);
}

static void renew_world(World *world) {
    if (!world_destroy(world)) report("the database has leaked memory by now", NULL);
    world_create(world, world->suite);
}

static void check_failure(const Sweep *sweep, FaultKind kind, FaultReport fault, const Error *err) {
    if (!fault.has_fired || !fault_explains(kind, err)) report("the error is wrong", err);
    if (sweep->world->connection->status != TRANSACTION_IDLE) {
        Answer ended = world_run(sweep->world, "ROLLBACK", NULL);
        if (!ended.ok) report("it cannot roll back", &ended.err);
    }
    if (sweep->subject->state)
        expect(read_state(sweep), sweep->state_before, "it has failed, but changed the state");
    else
        expect(run_case(sweep), sweep->answer, "the next try is wrong");
}

// Runs the case with that call failed, or as a survey if the number is 0.
static FaultReport run_once(const Sweep *sweep, FaultKind kind, uint64_t number) {
    World *world = sweep->world;
    (void)snprintf(current_run, sizeof current_run, "case %s, fault %s, call %" PRIu64,
                   sweep->subject->name, fault_name(kind), number);
    alarm(HANG_SECONDS);
    totals.runs++;
    uint64_t problems = totals.problems, files = files_digest();
    uint32_t descriptors = open_descriptor_count();
    world_connect(world, sweep->subject->session);

    if (number == 0)
        fault_arm_survey(kind, options.depth);
    else
        fault_arm(kind, number, &world->connection->cancelled);
    Answer answer = run_case(sweep);
    FaultReport fault = fault_disarm();

    // A commit that could not be synced says that it stands.
    bool has_succeeded =
        answer.ok || error_is(&answer.err, SQLSTATE_TRANSACTION_RESOLUTION_UNKNOWN);
    if (has_succeeded) {
        if (answer.ok) expect(answer, sweep->answer, "the answer is wrong");
        expect(read_state(sweep), sweep->state_after, "it has succeeded, but the state is wrong");
    } else {
        check_failure(sweep, kind, fault, &answer.err);
    }
    if (!world_disconnect(world)) report("the connection has leaked memory", NULL);
    if (open_descriptor_count() != descriptors) report("it has leaked a descriptor", NULL);
    bool files_differ = files_digest() != files;
    bool may_differ =
        (has_succeeded && sweep->subject->state) || sweep->subject->is_upkeep || fault.hit_removal;
    if (files_differ && !may_differ) report("it has left or removed a file", NULL);
    if (files_differ || totals.problems > problems) renew_world(world);
    return fault;
}

// ---- Sweeping

static bool is_new_site(uint64_t site) {
    static uint64_t seen[SITE_SLOTS];
    size_t slot = site % SITE_SLOTS;
    while (seen[slot] && seen[slot] != site)
        slot = (slot + 1) % SITE_SLOTS;
    bool is_new = !seen[slot];
    seen[slot] = site;
    return is_new;
}

static void sweep_fault(const Sweep *sweep, FaultKind kind) {
    // That fault cancels the world's connection, and a client has another.
    if (kind == FAULT_CANCEL && sweep->subject->protocol != PROTOCOL_NONE) return;
    if (options.fails_every_call) {
        for (uint64_t number = 1; run_once(sweep, kind, number).has_fired; number++)
            continue;
        return;
    }
    FaultReport survey = run_once(sweep, kind, 0);
    for (uint64_t number = 1; number <= survey.call_count; number++)
        if (is_new_site(survey.sites[number - 1])) run_once(sweep, kind, number);
}

static bool note_answer(Answer answer, uint64_t *digest) {
    if (!answer.ok) report("it fails", &answer.err);
    *digest = answer.digest;
    return answer.ok;
}

static bool run_without_faults(Sweep *sweep) {
    const Case *subject = sweep->subject;
    (void)snprintf(current_run, sizeof current_run, "case %s, without faults", subject->name);
    world_connect(sweep->world, subject->session);
    bool ok = note_answer(read_state(sweep), &sweep->state_before) &&
              note_answer(run_case(sweep), &sweep->answer) &&
              note_answer(read_state(sweep), &sweep->state_after);
    if (ok && subject->state && (sweep->state_after == sweep->state_before) != subject->is_upkeep)
        report(subject->is_upkeep ? "it breaks its invariant" : "its state shows no change", NULL);
    if (!world_disconnect(sweep->world)) report("the connection has leaked memory", NULL);
    if (subject->state) renew_world(sweep->world);
    return ok;
}

static void sweep_case(World *world, const Case *subject) {
    Sweep sweep = {.world = world, .subject = subject};
    if (!run_without_faults(&sweep)) return;
    for (FaultKind kind = 0; kind < FAULT_KIND_COUNT; kind++)
        if (!options.fault_name || strcmp(options.fault_name, fault_name(kind)) == 0)
            sweep_fault(&sweep, kind);
}

static void sweep_suite(Suite *suite, Arena *arena) {
    World world;
    world_create(&world, suite);
    if (suite->case_query) world_add_cases(&world, suite, arena);
    for (uint32_t i = 0; i < suite->cases.count; i++) {
        const Case *subject = &suite->cases.items[i];
        if (!options.case_name || strcmp(options.case_name, subject->name) == 0)
            sweep_case(&world, subject);
    }
    if (!world_destroy(&world)) report("the database has leaked memory by now", NULL);
}

// ---- The command

static bool read_options(int count, char **arguments) {
    static const struct option known[] = {{"every", no_argument, NULL, 'e'},
                                          {"depth", required_argument, NULL, 'd'},
                                          {"case", required_argument, NULL, 'c'},
                                          {"fault", required_argument, NULL, 'f'},
                                          {0}};
    for (int letter; (letter = getopt_long(count, arguments, "", known, NULL)) != -1;) {
        switch (letter) {
        case 'e': options.fails_every_call = true; break;
        case 'd': options.depth = (uint32_t)strtoul(optarg, NULL, 10); break;
        case 'c': options.case_name = optarg; break;
        case 'f': options.fault_name = optarg; break;
        default: return false;
        }
    }
    return optind < count && options.depth >= 1 && options.depth <= MAX_SITE_DEPTH;
}

static bool sweep_files(char **paths, size_t count, Arena *arena, Error *err) {
    Suite *suites = arena_array(arena, count, sizeof *suites, err);
    TRY(suites);
    for (size_t i = 0; i < count; i++)
        TRY(suite_read(paths[i], arena, &suites[i], err));

    // In memory if it can be, since most of the time goes on small files.
    char in_memory[] = "/dev/shm/tarn-sweep-XXXXXX", on_disk[] = "/tmp/tarn-sweep-XXXXXX";
    const char *folder = mkdtemp(in_memory) ? in_memory : mkdtemp(on_disk);
    if (!folder || chdir(folder) != 0)
        return FAIL(err, SQLSTATE_IO_ERROR, "could not make a folder to work in");
    for (size_t i = 0; i < count; i++)
        sweep_suite(&suites[i], arena);
    path_remove_tree(folder);
    return true;
}

int main(int count, char **arguments) {
    if (!read_options(count, arguments)) {
        (void)fputs("usage: sweep [--every | --depth N] [--case NAME] [--fault KIND] SUITE...\n",
                    stderr);
        return EXIT_FAILURE;
    }
    catch_signals();
    Pool *pool;
    Account account;
    Arena arena;
    Error err;
    if (!pool_create(16 * MIB, &pool, &err)) give_up("starting", &err);
    account_init(&account, pool, NULL);
    arena_init(&arena, &account);
    if (!sweep_files(arguments + optind, (size_t)(count - optind), &arena, &err))
        give_up("starting", &err);
    arena_release(&arena);
    pool_destroy(pool);
    printf("%" PRIu64 " runs, %" PRIu64 " problems\n", totals.runs, totals.problems);
    return totals.runs > 0 && totals.problems == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
