// Three missiles chase a ship that two are enough for. The game is saved while they fly.

#include <iostream>
#include <undangle.hpp>

using undangle::Entity;
using undangle::World;

struct Health {
    int hp = 0;
};
UNDANGLE_DESCRIBE(Health, hp);

struct Missile {
    undangle::Ref<Health> target;
    float distance = 0;
};
UNDANGLE_DESCRIBE(Missile, target, distance);

struct Hit {
    int damage = 0;
};
UNDANGLE_DESCRIBE(Hit, damage);

constexpr float speed = 10;
constexpr int damage = 10;
constexpr double tick_length = 0.25;

static void fly(World& world) {
    world.each<Missile>([&](Entity entity, Missile& missile) {
        try {
            Health& health = *missile.target;
            missile.distance -= speed * static_cast<float>(world.dt());
            if (missile.distance > 0) {
                return;
            }
            health.hp -= damage;
            world.emit(missile.target.entity(), "hit", Hit{damage});
            if (health.hp <= 0) {
                world.despawn(missile.target.entity());
            }
        } catch (const undangle::Error& error) {
            std::cout << "tick " << world.tick() << ": " << world.name(entity) << " is lost: " << error.what() << '\n';
        }
        world.despawn(entity);
    });
}

static void set_up(World& world) {
    world.set_strict(true);
    world.set_log(UNDANGLE_PRINTS, [](std::string_view text) { std::cout << text; });
    world.add_system("fly", fly);
    world.load_scripts("main.lua");
}

static void play_until(World& world, unsigned tick) {
    while (world.tick() < tick) {
        world.step(tick_length);
    }
}

int main() try {
    {
        World world;
        set_up(world);
        world.emit(undangle::the_world, "new_game");
        play_until(world, 6);
        world.save_file("missiles.sav");
    }
    World world;
    set_up(world);
    world.restore_file("missiles.sav");
    std::cout << "saved on tick " << world.tick() << ", and restored into a new world\n";
    play_until(world, 20);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
