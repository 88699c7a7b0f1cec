#include "sched/run_queue.h"

enum {
    NEW_UNTIL_NS = 2 * 1000 * 1000,
    SHORT_UNTIL_NS = 50 * 1000 * 1000,
    // Four turns, so under any flood of short queries the long ones keep about a fifth of the time.
    PATIENCE_NS = 8 * 1000 * 1000,
};

static Tier tier_of(const TaskGroup *group) {
    if (group->used_ns < NEW_UNTIL_NS) return TIER_NEW;
    return group->used_ns < SHORT_UNTIL_NS ? TIER_SHORT : TIER_LONG;
}

static void push_group(RunQueue *queue, TaskGroup *group) {
    Tier tier = tier_of(group);
    group->next = NULL;
    if (queue->tiers[tier].first)
        queue->tiers[tier].last->next = group;
    else
        queue->tiers[tier].first = group;
    queue->tiers[tier].last = group;
}

void run_queue_push(RunQueue *queue, Task *task) {
    TaskGroup *group = task->group;
    task->next = NULL;
    if (group->first) {
        group->last->next = task;
    } else {
        group->first = task;
        push_group(queue, group);
    }
    group->last = task;
}

static Tier choose_tier(const RunQueue *queue, Tier last) {
    Tier chosen = TIER_COUNT;
    for (Tier tier = TIER_NEW; tier <= last; tier++) {
        bool is_overdue = queue->tiers[tier].passed_over_ns >= PATIENCE_NS;
        if (queue->tiers[tier].first && (chosen == TIER_COUNT || is_overdue)) chosen = tier;
    }
    return chosen;
}

Task *run_queue_pop(RunQueue *queue, Tier last) {
    Tier tier = choose_tier(queue, last);
    if (tier == TIER_COUNT) return NULL;
    TaskGroup *group = queue->tiers[tier].first;
    queue->tiers[tier].first = group->next;
    queue->tiers[tier].passed_over_ns = 0;
    Task *task = group->first;
    group->first = task->next;
    if (group->first) push_group(queue, group);
    return task;
}

void run_queue_charge(RunQueue *queue, TaskGroup *group, uint64_t turn_ns) {
    for (Tier tier = tier_of(group) + 1; tier < TIER_COUNT; tier++)
        if (queue->tiers[tier].first) queue->tiers[tier].passed_over_ns += turn_ns;
    group->used_ns += turn_ns;
}

bool run_queue_has(const RunQueue *queue, Tier last) {
    return choose_tier(queue, last) != TIER_COUNT;
}
