// What only C can do: types by their offsets, and every kind of bad argument.

#include "check.h"

typedef struct {
    float x, y;
} Point;

typedef struct {
    bool is_awake;
    int8_t mood;
    uint16_t level;
    uint64_t gold;
    double weight;
    char title[8];
    Point route[2];
    UndangleEntity foe;
    UndangleRef post;
    int hidden;
} Guard;

typedef struct {
    int* destroyed;
    char* text;
} Owner;

static UndangleType point_type, guard_type, owner_type;

static void destroy_owner(void* value) {
    Owner* owner = value;
    *owner->destroyed += 1;
    free(owner->text);
}

static UndangleStatus copy_owner(void* context, void* to, const void* from) {
    (void)context;
    const Owner* original = from;
    if (original->text[0] == '!') {
        return undangle_fail(UNDANGLE_LIMIT, "no room for a copy");
    }
    *(Owner*)to = (Owner){original->destroyed, calloc(1, 1)};
    return UNDANGLE_OK;
}

static UndangleStatus construct_guard(void* context, void* value) {
    (void)context;
    ((Guard*)value)->level = 1;
    ((Guard*)value)->hidden = 7;
    return UNDANGLE_OK;
}

static void define_types(void) {
    OK(undangle_define_type(&(UndangleTypeInfo){UNDANGLE_LAYOUT(Point)}, &point_type));
    OK(undangle_define_type(&(UndangleTypeInfo){UNDANGLE_LAYOUT(Guard), .construct = construct_guard}, &guard_type));
    OK(undangle_define_type(&(UndangleTypeInfo){UNDANGLE_LAYOUT(Owner), .destroy = destroy_owner}, &owner_type));
    const UndangleField of_point[] = {UNDANGLE_FIELD(Point, x, UNDANGLE_F32), UNDANGLE_FIELD(Point, y, UNDANGLE_F32)};
    OK(undangle_describe(point_type, of_point, 2, false));
    const UndangleField of_guard[] = {
        UNDANGLE_FIELD(Guard, is_awake, UNDANGLE_BOOL),
        UNDANGLE_FIELD(Guard, mood, UNDANGLE_I8),
        UNDANGLE_FIELD(Guard, level, UNDANGLE_U16),
        UNDANGLE_FIELD(Guard, gold, UNDANGLE_U64),
        UNDANGLE_FIELD(Guard, weight, UNDANGLE_F64),
        UNDANGLE_FIELD(Guard, title, undangle_chars_type(8)),
        UNDANGLE_FIELD(Guard, route, undangle_array_type(point_type, 2)),
        UNDANGLE_FIELD(Guard, foe, UNDANGLE_ENTITY),
        UNDANGLE_FIELD(Guard, post, undangle_ref_type(point_type)),
    };
    OK(undangle_describe(guard_type, of_guard, sizeof of_guard / sizeof *of_guard, true));
}

static UndangleStatus ignore(void* context, const UndangleCall* call) {
    (void)context;
    (void)call;
    return UNDANGLE_OK;
}

static UndangleWorld new_world(void) {
    UndangleWorld world;
    OK(undangle_new_world(NULL, &world));
    OK(undangle_register(world, point_type));
    OK(undangle_register(world, guard_type));
    OK(undangle_set_log(world, UNDANGLE_REPORTS, (UndangleCallback){.function = ignore}));
    OK(undangle_set_log(world, UNDANGLE_WARNINGS, (UndangleCallback){.function = ignore}));
    return world;
}

static UndangleEntity spawn(UndangleWorld world, UndangleData component) {
    UndangleEntity entity;
    OK(undangle_spawn(world, &component, 1, &entity));
    return entity;
}

static UndangleStatus run(UndangleWorld world, const char* source) {
    return undangle_run_script(world, "test.lua", (UndangleText){source, strlen(source)});
}

#define POINT UNDANGLE_TERM(UNDANGLE_WRITE, point_type, Point)
#define GUARD UNDANGLE_TERM(UNDANGLE_READ, guard_type, Guard)

static void a_bad_type_is_refused(void) {
    UndangleType type = 0;
    FAILS(UNDANGLE_INVALID, "info is null", undangle_define_type(NULL, &type));
    FAILS(UNDANGLE_INVALID, "name is null", undangle_define_type(&(UndangleTypeInfo){.alignment = 1}, &type));
    const size_t layouts[][2] = {{4, 0}, {4, 3}, {6, 4}, {SIZE_MAX, 1}, {0, (size_t)1 << 30}};
    for (size_t position = 0; position < 5; position++) {
        const UndangleTypeInfo info = {.name = "Odd", .size = layouts[position][0], .alignment = layouts[position][1]};
        FAILS(UNDANGLE_INVALID, "Odd cannot have", undangle_define_type(&info, &type));
    }

    OK(undangle_define_type(&(UndangleTypeInfo){.name = "Pair", .size = 16, .alignment = 8}, &type));
    const struct {
        UndangleField field;
        const char* words;
    } faults[] = {
        {{"a", UNDANGLE_F64, 0, 4}, "a: double has 8 bytes, and not 4"},
        {{"a", UNDANGLE_F64, 9, 8}, "outside its struct"},
        {{"a", UNDANGLE_F64, SIZE_MAX, 8}, "outside its struct"},
        {{"a", 0, 0, 8}, "there is no type 0"},
        {{"a", type, 0, 16}, "Pair is not described"},
        {{"a", UNDANGLE_TEXT, 0, sizeof(UndangleText)}, "only of a type that has an accessor"},
        {{"a", undangle_list_type(UNDANGLE_I8), 0, 0}, "only of a type that has an accessor"},
        {{"\xff", UNDANGLE_I8, 0, 1}, "not UTF-8"},
    };
    for (size_t position = 0; position < sizeof faults / sizeof *faults; position++) {
        FAILS(UNDANGLE_INVALID, faults[position].words, undangle_describe(type, &faults[position].field, 1, false));
    }
    const UndangleField twice[] = {{"a", UNDANGLE_I8, 0, 1}, {"a", UNDANGLE_I8, 1, 1}};
    FAILS(UNDANGLE_DUPLICATE, "it has a twice", undangle_describe(type, twice, 2, false));
    FAILS(UNDANGLE_INVALID, "described or used already", undangle_describe(point_type, twice, 1, false));
    CHECK(undangle_array_type(UNDANGLE_F64, SIZE_MAX) == 0 && undangle_ref_type(0) == 0);
    CHECK(undangle_chars_type(SIZE_MAX) == 0 && undangle_chars_type(3) == undangle_chars_type(3));
}

static void a_null_a_wrong_size_and_a_forged_handle_are_refused(void) {
    const UndangleWorld world = new_world();
    const UndangleEntity point = spawn(world, UNDANGLE_DATA(point_type, (Point){1, 2}));
    void* value = NULL;
    float small = 0;
    UndangleRef reference;
    OK(undangle_reference(world, point, point_type, &reference));

    FAILS(UNDANGLE_INVALID, "the world is null", undangle_step((UndangleWorld){0}, 1));
    FAILS(UNDANGLE_INVALID, "the entity is null", undangle_get(world, (UndangleEntity){0}, POINT, &value));
    FAILS(UNDANGLE_INVALID, "result is null", undangle_get(world, point, POINT, NULL));
    FAILS(UNDANGLE_INVALID, "components is null", undangle_spawn(world, NULL, 1, NULL));
    FAILS(UNDANGLE_INVALID, "is null", undangle_spawn(world, &(UndangleData){point_type, NULL, 8}, 1, NULL));
    FAILS(UNDANGLE_INVALID, "is null", undangle_add(world, point, &(UndangleData){point_type, NULL, 8}, 1));
    FAILS(UNDANGLE_INVALID, "the name is null", undangle_set_name(world, point, NULL));
    FAILS(UNDANGLE_INVALID, "the reference is null", undangle_follow(NULL, POINT, &value));
    FAILS(UNDANGLE_INVALID, "function is null", undangle_defer(world, (UndangleCallback){0}));
    FAILS(UNDANGLE_INVALID, "the loop is null", undangle_end_loop(world, NULL));
    FAILS(UNDANGLE_INVALID, "no callback is running", undangle_read(world, 0, UNDANGLE_DATA(UNDANGLE_F32, small)));

    const UndangleTerm too_small = UNDANGLE_TERM(UNDANGLE_READ, point_type, float);
    const char* wrong_size = "Point has 8 bytes, and not 4";
    FAILS(UNDANGLE_INVALID, wrong_size, undangle_spawn(world, &UNDANGLE_DATA(point_type, small), 1, NULL));
    FAILS(UNDANGLE_INVALID, wrong_size, undangle_add(world, point, &UNDANGLE_DATA(point_type, small), 1));
    FAILS(UNDANGLE_INVALID, wrong_size, undangle_get(world, point, too_small, &value));
    FAILS(UNDANGLE_INVALID, wrong_size, undangle_follow(&reference, too_small, &value));
    FAILS(UNDANGLE_INVALID, wrong_size, undangle_begin_loop(world, &too_small, 1, &(UndangleLoop){0}));
    FAILS(UNDANGLE_INVALID, wrong_size, undangle_emit(world, point, "moved", UNDANGLE_DATA(point_type, small)));
    CHECK(undangle_try_get(world, point, too_small) == NULL && undangle_try_follow(&reference, too_small) == NULL);

    OK(undangle_add(world, point, &UNDANGLE_DATA(guard_type, (Guard){0}), 1));
    FAILS(UNDANGLE_INVALID, "it is to another type", undangle_follow(&reference, GUARD, &value));
    CHECK(undangle_try_follow(&reference, GUARD) == NULL);
    FAILS(UNDANGLE_DEAD, "not from this world", undangle_despawn(world, (UndangleEntity){UINT64_MAX}, UNDANGLE_HERE));
    FAILS(UNDANGLE_INVALID, "no entity has the bits", undangle_ensure_alive(world, UNDANGLE_THE_WORLD));
    CHECK(!undangle_is_active(world, (UndangleToken){0}) && !undangle_is_active(world, (UndangleToken){5, 5}));
    FAILS(UNDANGLE_DAMAGED, "not a save", undangle_restore(world, (UndangleText){"nonsense", 8}, UNDANGLE_HERE));
    FAILS(UNDANGLE_INVALID, "counts from 1", undangle_add_rename(world, 0, "Point", NULL, NULL));

    UndangleStrong strong;
    UndangleSnapshot snapshot;
    OK(undangle_share(world, point, &strong));
    OK(undangle_snapshot(world, &snapshot));
    OK(undangle_free_world(world));
    const UndangleWorld later = new_world();
    FAILS(UNDANGLE_DEAD, "the world has been freed", undangle_free_world(world));
    FAILS(UNDANGLE_DEAD, "the world has been freed", undangle_follow(&reference, POINT, &value));
    FAILS(UNDANGLE_INVALID, "another world's", undangle_roll_back(later, snapshot, UNDANGLE_HERE));
    OK(undangle_free_strong(strong));
    OK(undangle_free_snapshot(snapshot));
    FAILS(UNDANGLE_DEAD, "has been freed", undangle_free_strong(strong));
    FAILS(UNDANGLE_DEAD, "has been freed", undangle_roll_back(later, snapshot, UNDANGLE_HERE));
    OK(undangle_free_world(later));
}

static void values_of_any_size_and_alignment_keep_their_bytes(void) {
    static _Alignas(256) unsigned char bytes[4096];
    const size_t layouts[][2] = {{0, 1}, {3, 1}, {24, 8}, {4096, 256}};
    for (size_t layout = 0; layout < 4; layout++) {
        const size_t size = layouts[layout][0];
        UndangleTerm blob = {0, UNDANGLE_READ, size};
        OK(undangle_define_type(&(UndangleTypeInfo){.name = "blob", .size = size, .alignment = layouts[layout][1]},
                                &blob.type));
        const UndangleWorld world = new_world();
        memset(bytes, 9, size);
        UndangleEntity last = spawn(world, (UndangleData){blob.type, bytes, size});
        // Each is a copy of the last, straight from the column that then grows.
        for (int count = 0; count < 40; count++) {
            last = spawn(world, (UndangleData){blob.type, undangle_try_get(world, last, blob), size});
        }
        OK(undangle_add(world, last, &UNDANGLE_DATA(point_type, (Point){0}), 1));
        const void* value = undangle_try_get(world, last, blob);
        CHECK(value != NULL && (uintptr_t)value % layouts[layout][1] == 0 && memcmp(value, bytes, size) == 0);
        OK(undangle_free_world(world));
    }
}

static void each_value_is_destroyed_once_whatever_fails(void) {
    int destroyed = 0;
    const UndangleWorld world = new_world();
#define NEW_OWNER UNDANGLE_DATA(owner_type, (Owner){&destroyed, calloc(1, 1)})
    const UndangleEntity first = spawn(world, NEW_OWNER);
    const UndangleEntity second = spawn(world, NEW_OWNER);
    OK(undangle_add(world, first, &NEW_OWNER, 1));
    CHECK(destroyed == 1);
    OK(undangle_remove(world, first, owner_type, UNDANGLE_HERE, NULL));
    OK(undangle_despawn(world, first, UNDANGLE_HERE));
    CHECK(destroyed == 2);

    FAILS(UNDANGLE_DEAD, "was despawned at", undangle_add(world, first, &NEW_OWNER, 1));
    FAILS(UNDANGLE_INVALID, "is null", undangle_spawn((UndangleWorld){0}, &NEW_OWNER, 1, NULL));
    FAILS(UNDANGLE_INVALID, "is null", undangle_spawn_as(world, NULL, &NEW_OWNER, 1, NULL));
    FAILS(UNDANGLE_INVALID, "no type", undangle_spawn(world, (UndangleData[]){NEW_OWNER, {0, &destroyed, 4}}, 2, NULL));
    FAILS(UNDANGLE_DUPLICATE, "twice", undangle_spawn(world, (UndangleData[]){NEW_OWNER, NEW_OWNER}, 2, NULL));
    const UndangleData same = NEW_OWNER;
    FAILS(UNDANGLE_DUPLICATE, "twice", undangle_add(world, second, (UndangleData[]){same, same}, 2));
    CHECK(destroyed == 9);

    UndangleText bytes;
    UndangleSnapshot snapshot;
    FAILS(UNDANGLE_INVALID, "Owner, since its fields are not described", undangle_save(world, &bytes));
    FAILS(UNDANGLE_INVALID, "Owner, since it cannot be copied", undangle_snapshot(world, &snapshot));
    OK(undangle_register_cloned(world, owner_type, copy_owner));
    OK(undangle_snapshot(world, &snapshot));
    OK(undangle_roll_back(world, snapshot, UNDANGLE_HERE));
    OK(undangle_free_snapshot(snapshot));
    CHECK(destroyed == 11);

    const UndangleEntity third = spawn(world, NEW_OWNER);
    ((Owner*)undangle_try_get(world, third, UNDANGLE_TERM(UNDANGLE_WRITE, owner_type, Owner)))->text[0] = '!';
    FAILS(UNDANGLE_LIMIT, "cannot copy Owner: no room for a copy", undangle_snapshot(world, &snapshot));
    CHECK(destroyed == 12);
    OK(undangle_mark_transient(world, owner_type));
    OK(undangle_save(world, &bytes));
    OK(undangle_free_world(world));
    CHECK(destroyed == 14);
}

static void scripts_and_saves_see_described_fields(void) {
    const UndangleWorld world = new_world();
    OK(run(world,
           "local post = world:spawn { name = 'post', Point = { x = 3 } }\n"
           "guard = world:spawn { uid = 'guard', Guard = { title = 'captain', post = post.Point, foe = post } }\n"
           "local it = guard.Guard\n"
           "assert(it.level == 1 and it.post == post.Point and it.post.x == 3 and #it.route == 2)\n"
           "it.is_awake, it.mood, it.gold, it.weight = true, -128, 1 << 62, 0.1\n"
           "it.route[2].y = 5\n"
           "it.route[1] = { x = 1, y = 1 }\n"
           "it.route[1] = { x = 4 }"));
    FAILS(UNDANGLE_SCRIPT, "Guard.mood: expected a whole number from -128", run(world, "guard.Guard.mood = 128"));
    FAILS(UNDANGLE_SCRIPT, "at most 7 bytes", run(world, "guard.Guard.title = 'sergeant'"));
    FAILS(UNDANGLE_SCRIPT, "expected a Point component", run(world, "guard.Guard.post = guard.Guard"));
    FAILS(UNDANGLE_SCRIPT, "did you mean \"gold\"", run(world, "guard.Guard.gild = 1"));
    FAILS(UNDANGLE_SCRIPT, "its length is fixed", run(world, "guard.Guard.route[3] = {}"));
    FAILS(UNDANGLE_SCRIPT, "expected a number", run(world, "guard.Guard.route = { { x = 9 }, { y = 'far' } }"));

    UndangleText bytes;
    OK(undangle_save(world, &bytes));
    const UndangleWorld later = new_world();
    spawn(later, UNDANGLE_DATA(point_type, (Point){0}));
    OK(undangle_restore(later, bytes, UNDANGLE_HERE));
    OK(undangle_free_world(world));

    UndangleEntity found;
    OK(undangle_find(later, "guard", &found));
    Guard* guard = undangle_try_get(later, found, GUARD);
    CHECK(guard->is_awake && guard->mood == -128 && guard->gold == (uint64_t)1 << 62 && guard->weight == 0.1);
    CHECK(strcmp(guard->title, "captain") == 0 && guard->hidden == 7);
    CHECK(guard->route[0].x == 4 && guard->route[0].y == 0 && guard->route[1].y == 5);
    CHECK(undangle_try_follow(&guard->post, POINT) == undangle_try_get(later, guard->foe, POINT));
    CHECK(((Point*)undangle_try_follow(&guard->post, POINT))->x == 3);

    memset(guard->title, 'x', sizeof guard->title);
    FAILS(UNDANGLE_INVALID, "Guard.title: its text does not end with a zero", undangle_save(later, &bytes));
    OK(undangle_free_world(later));
}

static UndangleType define_spot(const char* second_field) {
    UndangleType type = 0;
    OK(undangle_define_type(&(UndangleTypeInfo){.name = "game::spot", .size = 8, .alignment = 4}, &type));
    const UndangleField fields[] = {{"x", UNDANGLE_F32, 0, 4}, {second_field, UNDANGLE_F32, 4, 4}};
    OK(undangle_describe(type, fields, second_field != NULL ? 2 : 1, false));
    return type;
}

static void a_save_opens_in_a_game_whose_fields_have_changed(void) {
    const UndangleWorld old = new_world();
    OK(undangle_spawn_as(old, "spot", &UNDANGLE_DATA(define_spot("y"), (Point){1, 2}), 1, NULL));
    UndangleText bytes;
    OK(undangle_save(old, &bytes));

    const char* second_fields[] = {NULL, "height"};
    for (size_t position = 0; position < 2; position++) {
        const UndangleWorld world = new_world();
        const UndangleType type = define_spot(second_fields[position]);
        OK(undangle_register(world, type));
        if (position == 1) {
            FAILS(UNDANGLE_INVALID, "Spot has lost the field \"y\"", undangle_restore(world, bytes, UNDANGLE_HERE));
            OK(undangle_add_rename(world, 1, "Spot", "y", "height"));
        }
        OK(undangle_restore(world, bytes, UNDANGLE_HERE));
        UndangleEntity entity;
        OK(undangle_refer(world, "spot", &entity));
        const Point* spot = undangle_try_get(world, entity, UNDANGLE_TERM(UNDANGLE_READ, type, Point));
        CHECK(spot->x == 1 && spot->y == (position == 1 ? 2.0F : 0.0F));
        OK(undangle_free_world(world));
    }

    const UndangleWorld unready = new_world();
    OK(undangle_restore(unready, bytes, UNDANGLE_HERE));
    FAILS(UNDANGLE_INVALID, "Spot was restored before", undangle_register(unready, define_spot("y")));
    OK(undangle_free_world(unready));
    OK(undangle_free_world(old));
}

static UndangleStatus leave_loop_open(void* context, const UndangleCall* call) {
    UndangleLoop loop;
    OK(undangle_begin_loop(call->world, &POINT, 1, &loop));
    FAILS(UNDANGLE_INVALID, "inside its own callback", undangle_free_world(call->world));
    return undangle_despawn(call->world, *(UndangleEntity*)context, UNDANGLE_HERE);
}

static void count_free(void* context) { *(int*)context += 1; }

static void a_loop_keeps_its_columns_until_it_ends(void) {
    const UndangleWorld world = new_world();
    UndangleEntity point = spawn(world, UNDANGLE_DATA(point_type, (Point){1, 2}));
    UndangleLoop outer;
    UndangleLoop inner;
    FAILS(UNDANGLE_ALIASED, "has it twice", undangle_begin_loop(world, (UndangleTerm[]){POINT, POINT}, 2, &outer));
    FAILS(UNDANGLE_INVALID, "needs a term", undangle_begin_loop(world, NULL, 0, &outer));

    OK(undangle_begin_loop(world, &POINT, 1, &outer));
    OK(undangle_begin_loop(world, &POINT, 1, &inner));
    for (int count = 0; count < 100; count++) {
        CHECK(undangle_is_alive(world, spawn(world, UNDANGLE_DATA(point_type, (Point){0}))));
    }
    FAILS(UNDANGLE_INVALID, "inside a loop", undangle_step(world, 1));
    FAILS(UNDANGLE_INVALID, "inside a loop", run(world, ""));
    OK(undangle_end_loop(world, &outer));
    FAILS(UNDANGLE_DEAD, "the loop has ended", undangle_end_loop(world, &outer));
    CHECK(inner.count == 1 && inner.batches[0].count == 1 && ((Point*)inner.batches[0].columns[0])->y == 2);
    OK(undangle_end_loop(world, &inner));
    OK(undangle_begin_loop(world, &POINT, 1, &outer));
    CHECK(outer.batches[0].count == 101);
    OK(undangle_end_loop(world, &outer));

    OK(undangle_add_system(world, (UndangleSystem){.name = "careless", .run = {leave_loop_open, &point, NULL}}));
    OK(undangle_step(world, 1));
    UndangleText report;
    OK(undangle_take_report(world, &report));
    CHECK(strstr(report.data, "without ending its loop") != NULL && !undangle_is_alive(world, point));

    int freed = 0;
    const UndangleAction action = {.callback = {ignore, &freed, count_free}, .site = UNDANGLE_HERE};
    FAILS(UNDANGLE_DEAD, "was despawned", undangle_after(world, point, 1, action, UNDANGLE_NO_DATA, NULL));
    OK(undangle_after(world, UNDANGLE_THE_WORLD, 1, action, UNDANGLE_NO_DATA, NULL));
    CHECK(freed == 1);
    OK(undangle_free_world(world));
    CHECK(freed == 2);
}

static UndangleStatus join(void* context, const UndangleCall* call) {
    UndangleText first, second;
    OK(undangle_read(call->world, 0, UNDANGLE_DATA(UNDANGLE_TEXT, first)));
    OK(undangle_read(call->world, 1, UNDANGLE_DATA(UNDANGLE_TEXT, second)));
    CHECK(snprintf(context, 16, "%s %s", first.data, second.data) > 0);
    return UNDANGLE_OK;
}

static void a_function_s_texts_are_all_good_together(void) {
    UndangleWorld world = new_world();
    char joined[16] = "";
    OK(undangle_add_function(world, "play", 2, (UndangleCallback){join, joined, NULL}));
    OK(run(world, "play('zap', 'left')"));
    CHECK(strcmp(joined, "zap left") == 0);
    OK(undangle_free_world(world));
}

int main(void) {
    define_types();
    a_bad_type_is_refused();
    a_null_a_wrong_size_and_a_forged_handle_are_refused();
    values_of_any_size_and_alignment_keep_their_bytes();
    each_value_is_destroyed_once_whatever_fails();
    scripts_and_saves_see_described_fields();
    a_save_opens_in_a_game_whose_fields_have_changed();
    a_loop_keeps_its_columns_until_it_ends();
    a_function_s_texts_are_all_good_together();
    puts("The tests of C pass.");
}
