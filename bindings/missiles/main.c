// Three missiles chase a ship that two are enough for. The game is saved while they fly.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <undangle.h>

typedef struct {
    int32_t hp;
} Health;

typedef struct {
    UndangleRef target;
    float distance;
} Missile;

typedef struct {
    int32_t damage;
} Hit;

static const float speed = 10;
static const int32_t damage = 10;
static const double tick_length = 0.25;

static UndangleType health_type, missile_type, hit_type;

// Ends the program if a call has failed.
static void check(UndangleStatus status) {
    if (status != UNDANGLE_OK) {
        (void)fprintf(stderr, "%s\n", undangle_last_error());
        exit(EXIT_FAILURE);
    }
}

static void define_types(void) {
    check(undangle_define_type(&(UndangleTypeInfo){UNDANGLE_LAYOUT(Health)}, &health_type));
    check(undangle_define_type(&(UndangleTypeInfo){UNDANGLE_LAYOUT(Missile)}, &missile_type));
    check(undangle_define_type(&(UndangleTypeInfo){UNDANGLE_LAYOUT(Hit)}, &hit_type));

    const UndangleField of_health[] = {UNDANGLE_FIELD(Health, hp, UNDANGLE_I32)};
    const UndangleField of_missile[] = {
        UNDANGLE_FIELD(Missile, target, undangle_ref_type(health_type)),
        UNDANGLE_FIELD(Missile, distance, UNDANGLE_F32),
    };
    const UndangleField of_hit[] = {UNDANGLE_FIELD(Hit, damage, UNDANGLE_I32)};
    check(undangle_describe(health_type, of_health, 1, false));
    check(undangle_describe(missile_type, of_missile, 2, false));
    check(undangle_describe(hit_type, of_hit, 1, false));
}

static UndangleTime time_of(UndangleWorld world) {
    UndangleTime time;
    check(undangle_time(world, &time));
    return time;
}

static void fly_one(UndangleWorld world, UndangleEntity entity, Missile* missile) {
    UndangleText name;
    check(undangle_name(world, entity, &name));
    const UndangleTime time = time_of(world);

    void* found = NULL;
    if (undangle_follow(&missile->target, UNDANGLE_TERM(UNDANGLE_WRITE, health_type, Health), &found) != UNDANGLE_OK) {
        printf("tick %" PRIu64 ": %s is lost: %s\n", time.tick, name.data, undangle_last_error());
        check(undangle_despawn(world, entity, UNDANGLE_HERE));
        return;
    }
    missile->distance -= speed * (float)time.dt;
    if (missile->distance > 0) {
        return;
    }
    Health* health = found;
    health->hp -= damage;
    check(undangle_emit(world, missile->target.entity, "hit", UNDANGLE_DATA(hit_type, (Hit){damage})));
    if (health->hp <= 0) {
        check(undangle_despawn(world, missile->target.entity, UNDANGLE_HERE));
    }
    check(undangle_despawn(world, entity, UNDANGLE_HERE));
}

static UndangleStatus fly(void* context, const UndangleCall* call) {
    (void)context;
    UndangleLoop loop;
    check(undangle_begin_loop(call->world, &UNDANGLE_TERM(UNDANGLE_WRITE, missile_type, Missile), 1, &loop));
    for (size_t position = 0; position < loop.count; position++) {
        const UndangleBatch* batch = &loop.batches[position];
        Missile* missiles = batch->columns[0];
        for (size_t row = 0; row < batch->count; row++) {
            fly_one(call->world, batch->entities[row], &missiles[row]);
        }
    }
    return undangle_end_loop(call->world, &loop);
}

static UndangleStatus print(void* context, const UndangleCall* call) {
    return fputs(call->text.data, context) < 0 ? UNDANGLE_IO : UNDANGLE_OK;
}

static UndangleWorld set_up(void) {
    UndangleWorld world;
    check(undangle_new_world(NULL, &world));
    check(undangle_set_strict(world, true));
    check(undangle_set_log(world, UNDANGLE_PRINTS, (UndangleCallback){.function = print, .context = stdout}));
    check(undangle_register(world, health_type));
    check(undangle_register(world, missile_type));
    check(undangle_add_system(world, (UndangleSystem){.name = "fly", .run.function = fly}));
    check(undangle_load_scripts(world, "main.lua"));
    return world;
}

static void play_until(UndangleWorld world, uint64_t tick) {
    while (time_of(world).tick < tick) {
        check(undangle_step(world, tick_length));
    }
}

int main(void) {
    define_types();
    UndangleWorld world = set_up();
    check(undangle_emit(world, UNDANGLE_THE_WORLD, "new_game", UNDANGLE_NO_DATA));
    play_until(world, 6);
    check(undangle_save_file(world, "missiles.sav"));
    check(undangle_free_world(world));

    world = set_up();
    check(undangle_restore_file(world, "missiles.sav", UNDANGLE_HERE));
    printf("saved on tick %" PRIu64 ", and restored into a new world\n", time_of(world).tick);
    play_until(world, 20);
    check(undangle_free_world(world));
}
