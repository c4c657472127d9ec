// undangle for C++17: an entity runtime whose references never dangle. The manual's page "From C++" is
// its guide. It is one thin layer on undangle.h, whose rules hold here too.
//
// A call that fails throws undangle::Error. An exception that leaves a callback becomes a report.

#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "undangle.h"

/// Describes a struct to scripts, saves and the inspector: `UNDANGLE_DESCRIBE(Homing, target, speed);`
///
/// Put it right after the struct, in its namespace. It does not compile unless it names every member.
/// A member is a number, a bool, an enum, a `std::string`, an `Entity`, a `Ref`, a described struct, or
/// a `std::vector`, `std::array`, array or `std::optional` of those.
#define UNDANGLE_DESCRIBE(Type, ...)                                                 \
    [[maybe_unused]] inline void undangle_names_every_member(Type& undangle_value) { \
        [[maybe_unused]] auto& [__VA_ARGS__] = undangle_value;                       \
    }                                                                                \
    UNDANGLE_DETAIL_DESCRIBE(Type, false, #__VA_ARGS__, (__VA_ARGS__))

/// Describes only some members of a struct. The others come back from a save as their defaults.
#define UNDANGLE_DESCRIBE_SOME(Type, ...) UNDANGLE_DETAIL_DESCRIBE(Type, true, #__VA_ARGS__, (__VA_ARGS__))

/// Describes a struct that has no members.
#define UNDANGLE_DESCRIBE_TAG(Type)                             \
    static_assert(std::is_empty_v<Type>, #Type " has members"); \
    UNDANGLE_DETAIL_DESCRIBE(Type, false, "", ())

// Inside a derived struct the members' bare names reach them, so no macro has to loop over those.
#define UNDANGLE_DETAIL_DESCRIBE(Type, has_hidden, names, members)                                 \
    [[maybe_unused]] inline auto undangle_description_of(Type* /*for lookup*/) {                   \
        struct UndangleProbe : Type { /* NOLINT(bugprone-macro-parentheses) */                     \
            auto undangle_members() { return std::tie members; }                                   \
        };                                                                                         \
        return ::undangle::detail::Description<UndangleProbe>{#Type, names, has_hidden};           \
    }                                                                                              \
    [[maybe_unused]] static const bool UNDANGLE_DETAIL_JOIN(undangle_is_described_, __COUNTER__) = \
        ::undangle::detail::announce<Type>()
#define UNDANGLE_DETAIL_JOIN(start, end) UNDANGLE_DETAIL_PASTE(start, end)
#define UNDANGLE_DETAIL_PASTE(start, end) start##end

namespace undangle {

class World;

/// What was tried, and why it failed.
class Error : public std::runtime_error {
public:
    Error(UndangleStatus status, const std::string& message) : std::runtime_error(message), status_(status) {}

    /// The class of the failure, such as `UNDANGLE_DEAD`.
    [[nodiscard]] UndangleStatus status() const noexcept { return status_; }

private:
    UndangleStatus status_;
};

/// A line of source, for errors to blame. As a default argument it is that of the call.
struct Site : UndangleSite {
    explicit Site(const char* in_file = __builtin_FILE(), std::uint32_t at_line = __builtin_LINE()) noexcept
        : UndangleSite{in_file, at_line} {}
};

/// Names one entity for ever. It is null at first.
struct Entity {
    UndangleEntity handle{};

    /// Whether it names no entity at all. `World::is_alive` says whether it reaches one.
    [[nodiscard]] bool is_null() const noexcept { return handle.bits == 0; }

    friend bool operator==(Entity left, Entity right) noexcept { return left.handle.bits == right.handle.bits; }
    friend bool operator!=(Entity left, Entity right) noexcept { return !(left == right); }
};

/// Stands for the world, as an owner, a holder or the source of an event.
inline constexpr Entity the_world{{UNDANGLE_THE_WORLD_BITS}};

/// Names one timer, listener or hook for ever.
using Token = UndangleToken;

template <class T>
class Ref;

// ---------------------------------------------------------------------------------------------------
// How C++ types become the C API's.

namespace detail {

[[noreturn]] inline void throw_last_error(UndangleStatus status) { throw Error(status, undangle_last_error()); }

inline void check(UndangleStatus status) {
    if (status != UNDANGLE_OK) {
        throw_last_error(status);
    }
}

/// Calls a function of the C API whose last parameter takes its result.
template <class Result, class Function, class... Arguments>
Result ask(Function function, Arguments... arguments) {
    Result result{};
    check(function(arguments..., &result));
    return result;
}

/// Runs code that the C API has called, which no exception may leave.
template <class Work>
UndangleStatus guard(Work&& work) noexcept {
    try {
        work();
        return UNDANGLE_OK;
    } catch (const Error& error) {
        return undangle_fail(error.status(), error.what());
    } catch (const std::exception& error) {
        return undangle_fail(UNDANGLE_OTHER, error.what());
    } catch (...) {
        return undangle_fail(UNDANGLE_OTHER, "it has thrown something that is no std::exception");
    }
}

inline std::string to_string(UndangleText text) {
    return text.data != nullptr ? std::string(text.data, text.length) : std::string();
}

/// Columns move their values by copying bytes, which a `std::string` does not bear. So a type that is
/// not trivially copyable lives on the heap, and its column holds pointers.
template <class T>
inline constexpr bool is_boxed = !std::is_trivially_copyable_v<T>;

template <class T>
using Stored = std::conditional_t<is_boxed<std::remove_const_t<T>>, std::remove_const_t<T>*, std::remove_const_t<T>>;

template <class T>
inline constexpr std::size_t stored_size = sizeof(Stored<T>);  // NOLINT(bugprone-sizeof-expression): a box is a pointer

template <class T>
T& unbox(Stored<T>& stored) noexcept {
    if constexpr (is_boxed<std::remove_const_t<T>>) {
        return *stored;
    } else {
        return stored;
    }
}

template <class T>
T* value_at(void* stored) noexcept {
    return stored != nullptr ? std::addressof(unbox<T>(*static_cast<Stored<T>*>(stored))) : nullptr;
}

template <class T, class... Arguments>
void construct_at(void* stored, Arguments&&... arguments) {
    if constexpr (is_boxed<T>) {
        *static_cast<T**>(stored) = new T(std::forward<Arguments>(arguments)...);
    } else {
        ::new (stored) T(std::forward<Arguments>(arguments)...);
    }
}

/// What a macro has said of a struct.
template <class Derived>
struct Description {
    using Probe = Derived;
    const char* name;
    std::string_view members;
    bool has_hidden_members;
};

template <class T>
using DescriptionOf = decltype(undangle_description_of(std::declval<T*>()));

template <class T, class = void>
inline constexpr bool is_described = false;
// A type that only derives from a described one has no description of its own.
template <class T>
inline constexpr bool is_described<T, std::void_t<DescriptionOf<T>>> =
    std::is_base_of_v<T, typename DescriptionOf<T>::Probe>;

/// How scripts and saves see a type: its `shape()`, and `access` to one of its parts. It is empty for a
/// type that they cannot see.
template <class T, class = void>
struct Shown {};

template <class T, class = void>
inline constexpr bool is_shown = false;
template <class T>
inline constexpr bool is_shown<T, std::void_t<decltype(&Shown<T>::shape)>> = true;

/// A type's name as it is written, without its namespace.
template <class T>
std::string name_of() {
    if constexpr (is_described<T>) {
        return undangle_description_of(static_cast<T*>(nullptr)).name;
    } else {
#if defined(_MSC_VER) && !defined(__clang__)
        std::string_view name = __FUNCSIG__;
        name = name.substr(0, name.rfind(">(")).substr(name.find("name_of<") + 8);
        const std::size_t start = name.substr(0, name.find('<')).find_last_of(": ");
#else
        std::string_view name = __PRETTY_FUNCTION__;
        name = name.substr(0, std::min(name.find(';'), name.rfind(']'))).substr(name.find("T = ") + 4);
        const std::size_t start = name.substr(0, name.find('<')).rfind(':');
#endif
        return std::string(name.substr(start + 1));
    }
}

/// The C API's type of `T`, which may have no description yet. So types can refer to one another.
template <class T>
UndangleType declared_type() {
    static_assert(!std::is_const_v<T> && !std::is_reference_v<T>);
    static const UndangleType type = [] {
        const std::string name = name_of<T>();
        UndangleTypeInfo info{name.c_str(), stored_size<T>, alignof(Stored<T>), {}, {}, {}, {}};
        if constexpr (is_boxed<T>) {
            info.destroy = [](void* stored) noexcept { delete value_at<T>(stored); };
        }
        if constexpr (is_shown<T>) {
            info.construct = [](void*, void* stored) { return guard([&] { construct_at<T>(stored); }); };
            info.accessor = [](void*, void* stored, const UndangleAccess* access) {
                return guard([&] { Shown<T>::access(*value_at<T>(stored), *access); });
            };
        }
        return ask<UndangleType>(undangle_define_type, &info);
    }();
    return type;
}

/// The C API's type of `T`.
template <class T>
UndangleType type_of() {
    static const UndangleType type = [] {
        if constexpr (is_described<T>) {
            Shown<T>::describe();
        } else if constexpr (is_shown<T>) {
            check(undangle_describe_as(declared_type<T>(), Shown<T>::shape()));
        }
        return declared_type<T>();
    }();
    return type;
}

template <class T>
UndangleTerm term_of(UndangleUse use = std::is_const_v<T> ? UNDANGLE_READ : UNDANGLE_WRITE) {
    return {type_of<std::remove_const_t<T>>(), use, stored_size<T>};
}

/// Every described struct of the program, which each world registers.
inline std::vector<UndangleType (*)()>& described_types() {
    static std::vector<UndangleType (*)()> types;
    return types;
}

template <class T>
bool announce() noexcept {
    described_types().push_back(type_of<T>);
    return true;
}

/// The same access, one step further in.
inline UndangleAccess further(UndangleAccess access) noexcept {
    return {access.path + 1, access.depth - 1, access.leaf, access.is_write};
}

/// Reads or writes a value that the C API has as a `Leaf`.
template <class Leaf, class T>
void exchange(T& value, const UndangleAccess& access) {
    Leaf& leaf = *static_cast<Leaf*>(access.leaf);
    if (access.is_write) {
        value = static_cast<T>(leaf);
    } else {
        leaf = static_cast<Leaf>(value);
    }
}

template <class T, class Leaf, UndangleType type>
struct ShownAs {
    static UndangleType shape() { return type; }
    static void access(T& value, UndangleAccess access) { exchange<Leaf>(value, access); }
};

template <>
struct Shown<bool> : ShownAs<bool, bool, UNDANGLE_BOOL> {};
template <>
struct Shown<float> : ShownAs<float, float, UNDANGLE_F32> {};
template <>
struct Shown<double> : ShownAs<double, double, UNDANGLE_F64> {};

template <class T, class Integer = T>
struct ShownAsInteger {
    static UndangleType shape() {
        constexpr UndangleType widenings = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
        return (std::is_signed_v<Integer> ? UNDANGLE_I8 : UNDANGLE_U8) + widenings;
    }
    static void access(T& value, UndangleAccess access) { exchange<Integer>(value, access); }
};

template <class T>
struct Shown<T, std::enable_if_t<std::is_integral_v<T> && sizeof(T) <= 8>> : ShownAsInteger<T> {};
template <class T>
struct Shown<T, std::enable_if_t<std::is_enum_v<T>>> : ShownAsInteger<T, std::underlying_type_t<T>> {};

template <>
struct Shown<Entity> {
    static UndangleType shape() { return UNDANGLE_ENTITY; }
    static void access(Entity& entity, UndangleAccess access) { exchange<UndangleEntity>(entity.handle, access); }
};

template <class T>
struct Shown<Ref<T>> {
    static UndangleType shape() { return undangle_ref_type(declared_type<std::remove_const_t<T>>()); }
    static void access(Ref<T>& reference, UndangleAccess access) { exchange<UndangleRef>(reference.handle_, access); }
};

template <>
struct Shown<std::string> {
    static UndangleType shape() { return UNDANGLE_TEXT; }
    static void access(std::string& text, UndangleAccess access) {
        UndangleText& leaf = *static_cast<UndangleText*>(access.leaf);
        if (access.is_write) {
            text.assign(leaf.data, leaf.length);
        } else {
            leaf = {text.data(), text.size()};
        }
    }
};

template <class T, std::size_t length>
struct ShownAsArray {
    static UndangleType shape() { return undangle_array_type(Shown<T>::shape(), length); }
    template <class Array>
    static void access(Array& array, UndangleAccess access) {
        Shown<T>::access(array[*access.path], further(access));
    }
};

template <class T, std::size_t length>
struct Shown<std::array<T, length>, std::enable_if_t<is_shown<T>>> : ShownAsArray<T, length> {};
template <class T, std::size_t length>
struct Shown<T[length], std::enable_if_t<is_shown<T>>> : ShownAsArray<T, length> {};

template <class T>
struct Shown<std::vector<T>, std::enable_if_t<is_shown<T> && !std::is_same_v<T, bool>>> {
    static UndangleType shape() { return undangle_list_type(Shown<T>::shape()); }
    static void access(std::vector<T>& list, UndangleAccess access) {
        if (access.depth > 0) {
            Shown<T>::access(list.at(*access.path), further(access));
        } else if (access.is_write) {
            list.resize(*static_cast<std::size_t*>(access.leaf));
        } else {
            *static_cast<std::size_t*>(access.leaf) = list.size();
        }
    }
};

template <class T>
struct Shown<std::optional<T>, std::enable_if_t<is_shown<T>>> {
    static UndangleType shape() { return undangle_optional_type(Shown<T>::shape()); }
    static void access(std::optional<T>& optional, UndangleAccess access) {
        if (access.depth > 0) {
            Shown<T>::access(optional.value(), further(access));
        } else if (!access.is_write) {
            *static_cast<bool*>(access.leaf) = optional.has_value();
        } else if (!*static_cast<bool*>(access.leaf)) {
            optional.reset();
        } else if (!optional) {
            optional.emplace();
        }
    }
};

/// One member of a described struct.
struct Member {
    std::ptrdiff_t offset;
    UndangleType (*shape)();
    void (*access)(void* member, UndangleAccess access);
};

template <class T>
Member member_at(const void* owner, T& member) {
    static_assert(is_shown<T>,
                  "scripts and saves cannot see this member's type: describe that too, or leave the "
                  "member out with UNDANGLE_DESCRIBE_SOME");
    const void* address = std::addressof(member);
    return {static_cast<const char*>(address) - static_cast<const char*>(owner), Shown<T>::shape,
            [](void* value, UndangleAccess access) { Shown<T>::access(*static_cast<T*>(value), access); }};
}

/// Splits a macro's arguments.
inline std::vector<std::string> split_names(std::string_view list) {
    std::vector<std::string> names(list.empty() ? 0 : 1);
    for (const char letter : list) {
        if (letter == ',') {
            names.emplace_back();
        } else if (letter != ' ') {
            names.back() += letter;
        }
    }
    return names;
}

template <class T>
struct Shown<T, std::enable_if_t<is_described<T>>> {
    static UndangleType shape() { return declared_type<T>(); }

    static void access(T& value, UndangleAccess access) {
        if (access.depth > 0) {
            const Member& member = members()[*access.path];
            member.access(reinterpret_cast<char*>(std::addressof(value)) + member.offset, further(access));
        } else if (!access.is_write) {
            return;
        } else if constexpr (std::is_move_assignable_v<T>) {
            value = T();
        } else {
            throw Error(UNDANGLE_INVALID, name_of<T>() + " cannot be assigned");
        }
    }

    static void describe() {
        const auto description = undangle_description_of(static_cast<T*>(nullptr));
        const std::vector<std::string> names = split_names(description.members);
        std::vector<UndangleField> fields;
        for (const Member& member : members()) {
            const std::string& name = names[fields.size()];
            if (static_cast<std::size_t>(member.offset) >= sizeof(T)) {
                throw Error(UNDANGLE_INVALID, name_of<T>() + " has no member " + name);
            }
            fields.push_back({name.c_str(), member.shape(), 0, 0});
        }
        check(undangle_describe(shape(), fields.data(), fields.size(), description.has_hidden_members));
    }

private:
    /// It is never freed, so that a world which is a static object can use it to the end.
    static const std::vector<Member>& members() {
        static const auto* const list = [] {
            const auto probe = std::make_unique<typename DescriptionOf<T>::Probe>();
            const auto list_all = [owner = static_cast<T*>(probe.get())](auto&... member) {
                static_cast<void>(owner);
                return new std::vector<Member>{member_at(owner, member)...};
            };
            return std::apply(list_all, probe->undangle_members());
        }();
        return *list;
    }
};

/// Lends a value to one call, as its data.
template <class T>
class Lent {
public:
    explicit Lent(const T& value) noexcept : value_(const_cast<T*>(std::addressof(value))) {}

    [[nodiscard]] UndangleData data() {
        static_assert(is_shown<T>, "scripts and saves cannot see this type: describe it");
        return {type_of<T>(), is_boxed<T> ? static_cast<void*>(&value_) : value_, stored_size<T>};
    }

private:
    T* value_;
};

/// A value as scripts can be given it: any kind of string becomes a `std::string`.
template <class T>
decltype(auto) as_shown(const T& value) {
    if constexpr (std::is_convertible_v<const T&, std::string_view> && !std::is_same_v<T, std::string>) {
        return std::string(value);
    } else {
        return value;
    }
}

/// A component on its way into a world. It is destroyed unless it is released.
template <class T>
class Given {
public:
    template <class Value>
    Given(std::in_place_t /*tag*/, Value&& value) {
        construct_at<T>(stored_, std::forward<Value>(value));
    }
    Given(const Given&) = delete;
    Given& operator=(const Given&) = delete;
    ~Given() {
        if constexpr (is_boxed<T>) {
            delete (is_released_ ? nullptr : value_at<T>(stored_));
        }
    }

    UndangleData release() noexcept {
        is_released_ = true;
        return {type_, stored_, sizeof(stored_)};
    }

private:
    UndangleType type_ = type_of<T>();
    bool is_released_ = false;
    alignas(Stored<T>) unsigned char stored_[stored_size<T>];
};

/// Calls `take` with a list of the components and their number, once all of them are made.
template <class Take, class... Components>
void hand_over(Take take, Components&&... components) {
    const auto release_all = [&](auto&&... given) {
        const std::array<UndangleData, sizeof...(given)> list{given.release()...};
        check(take(list.data(), list.size()));
    };
    release_all(Given<std::decay_t<Components>>(std::in_place, std::forward<Components>(components))...);
}

/// A handle of the C API's that is freed with the last of its copies.
template <class Handle>
std::shared_ptr<const Handle> share(Handle handle, UndangleStatus (*free)(Handle)) {
    return {new Handle(handle), [free](const Handle* last) {
                free(*last);
                delete last;
            }};
}

}  // namespace detail

// ---------------------------------------------------------------------------------------------------
// References.

/// A weak reference to one instance of a component, used like a pointer. It is null at first.
///
/// It ends when the component is removed or its entity despawned, and adding the component again does
/// not revive it. It may outlive its world. With `const T`, following it is no change.
template <class T>
class Ref {
public:
    Ref() noexcept = default;

    /// A `Ref<T>` is a `Ref<const T>` too.
    template <class Mutable, class = std::enable_if_t<std::is_same_v<const Mutable, T>>>
    Ref(const Ref<Mutable>& other) noexcept : handle_(other.handle_) {}

    /// Whether it still reaches its instance.
    explicit operator bool() const { return undangle_try_follow(&handle_, detail::term_of<const T>()) != nullptr; }

    /// The instance, or null if that has gone. The pointer is good for as long as `World::get`'s.
    [[nodiscard]] T* get() const { return detail::value_at<T>(undangle_try_follow(&handle_, detail::term_of<T>())); }

    /// The instance. If that has gone, the exception says what has ended it, and where.
    T* operator->() const {
        T* value = get();
        return value != nullptr
                   ? value
                   : detail::value_at<T>(detail::ask<void*>(undangle_follow, &handle_, detail::term_of<T>()));
    }
    T& operator*() const { return *operator->(); }

    /// The entity that has, or had, the instance.
    [[nodiscard]] Entity entity() const noexcept { return {handle_.entity}; }

    friend bool operator==(const Ref& left, const Ref& right) noexcept {
        return left.handle_.world.bits == right.handle_.world.bits && left.entity() == right.entity() &&
               left.handle_.instance == right.handle_.instance;
    }
    friend bool operator!=(const Ref& left, const Ref& right) noexcept { return !(left == right); }

private:
    friend class World;
    template <class>
    friend class Ref;
    friend struct detail::Shown<Ref>;

    UndangleRef handle_{};
};

/// Keeps an entity alive until the last of its copies ends, as a `std::shared_ptr` would. The entity is
/// then despawned at the end of the tick. An explicit despawn still wins.
class Strong {
public:
    Strong() noexcept = default;

    [[nodiscard]] Entity entity() const noexcept { return hold_ ? entity_ : Entity(); }

private:
    friend class World;

    Entity entity_;
    std::shared_ptr<const UndangleStrong> hold_;
};

/// The state of one world at one moment, in memory; see `World::snapshot`.
class Snapshot {
private:
    friend class World;

    std::shared_ptr<const UndangleSnapshot> state_;
};

// ---------------------------------------------------------------------------------------------------
// The world.

/// What a timer, a listener or a hook is called with. A callback takes this, a `World&`, or nothing.
struct Call {
    World& world;
    /// The owner of a timer or a listener; the entity of a hook, or of a listener on any entity.
    Entity subject;
    /// What the event was emitted on, for a listener.
    Entity source;
    /// A hook's cause, such as "add", "remove", "despawn" or "restore".
    std::string_view cause;

    /// A copy of the event's data or the timer's; or of a function's argument at `position`.
    template <class T>
    [[nodiscard]] T data(std::size_t position = 0) const;
};

/// The components that a loop leaves out: `world.each<Position>(without<Frozen>, ...)`.
template <class... Components>
struct Without {};
template <class... Components>
inline constexpr Without<Components...> without{};

/// Where a system runs among the others, by their names.
struct Order {
    const char* after = nullptr;
    const char* before = nullptr;
};

/// Entities, their components, and the systems and scripts that run on them. Any movable type is a
/// component. Callbacks know a world by its address, so it does not move.
class World {
public:
    World() : World(nullptr, std::in_place) {}
    /// A world that is repeatable: the same seed and the same inputs give the same game.
    explicit World(std::uint64_t seed) : World(&seed, std::in_place) {}
    World(const World&) = delete;
    World& operator=(const World&) = delete;
    ~World() { undangle_free_world(world_); }

    /// Its handle, for the C API.
    [[nodiscard]] UndangleWorld handle() const noexcept { return world_; }

    // Entities.

    /// Makes an entity. Inside a loop it is alive at once, and gets its components when the loop ends.
    template <class... Components>
    Entity spawn(Components&&... components) {
        Entity entity;
        detail::hand_over([&](auto... list) { return undangle_spawn(world_, list..., &entity.handle); },
                          std::forward<Components>(components)...);
        return entity;
    }

    /// As `spawn`, under a chosen id such as "player". If that has lived before, it is the same entity again.
    template <class... Components>
    Entity spawn_as(const std::string& uid, Components&&... components) {
        Entity entity;
        detail::hand_over([&](auto... list) { return undangle_spawn_as(world_, uid.c_str(), list..., &entity.handle); },
                          std::forward<Components>(components)...);
        return entity;
    }

    /// Ends an entity and its children; inside a loop, when that ends. References to them then blame this line.
    void despawn(Entity entity, Site site = Site()) { detail::check(undangle_despawn(world_, entity.handle, site)); }

    [[nodiscard]] bool is_alive(Entity entity) const noexcept { return undangle_is_alive(world_, entity.handle); }

    /// The number of living entities.
    [[nodiscard]] std::size_t size() const { return ask<std::size_t>(undangle_count); }

    /// Names an entity. Errors quote the name, also after its death.
    void set_name(Entity entity, const std::string& name) { run(undangle_set_name, entity.handle, name.c_str()); }
    [[nodiscard]] std::string name(Entity entity) const { return ask_text(undangle_name, entity.handle); }

    /// An entity's lasting id, a UUID that is the same after a save in any process.
    [[nodiscard]] std::string uid(Entity entity) const { return ask_text(undangle_uid, entity.handle); }
    /// The living entity that has this UUID or chosen id, or else the null one.
    [[nodiscard]] Entity find(const std::string& uid) const {
        return {ask<UndangleEntity>(undangle_find, uid.c_str())};
    }
    /// The handle of a chosen id, also before that is spawned. It stays the same through every restore.
    Entity refer(const std::string& uid) { return {ask<UndangleEntity>(undangle_refer, uid.c_str())}; }

    // Components.

    /// Adds components, or overwrites those that are there; inside a loop, when that ends.
    template <class... Components>
    void add(Entity entity, Components&&... components) {
        detail::hand_over([&](auto... list) { return undangle_add(world_, entity.handle, list...); },
                          std::forward<Components>(components)...);
    }

    /// Removes a component, and says whether it was there; inside a loop, when that ends.
    template <class T>
    bool remove(Entity entity, Site site = Site()) {
        return ask<bool>(undangle_remove, entity.handle, detail::type_of<T>(), site);
    }

    /// An entity's component, or null. With `const T` it does not count as changed.
    ///
    /// Like a pointer into a `std::vector`, it is good only until the world's next spawn, despawn, addition
    /// or removal, or until scripts or callbacks run. Inside a loop it is good until that ends.
    template <class T>
    [[nodiscard]] T* try_get(Entity entity) {
        return detail::value_at<T>(undangle_try_get(world_, entity.handle, detail::term_of<T>()));
    }
    template <class T>
    [[nodiscard]] const T* try_get(Entity entity) const {
        return const_cast<World&>(*this).try_get<const T>(entity);
    }

    /// As `try_get`. If there is none, the exception says why.
    template <class T>
    [[nodiscard]] T& get(Entity entity) {
        T* value = try_get<T>(entity);
        return *(value != nullptr ? value
                                  : detail::value_at<T>(ask<void*>(undangle_get, entity.handle, detail::term_of<T>())));
    }
    template <class T>
    [[nodiscard]] const T& get(Entity entity) const {
        return const_cast<World&>(*this).get<const T>(entity);
    }

    template <class T>
    [[nodiscard]] bool has(Entity entity) const {
        return try_get<T>(entity) != nullptr;
    }

    /// A reference to the instance that an entity has now, which can be kept for any time.
    template <class T>
    [[nodiscard]] Ref<T> ref(Entity entity) {
        Ref<T> reference;
        reference.handle_ = ask<UndangleRef>(undangle_reference, entity.handle, detail::term_of<T>().type);
        return reference;
    }

    /// Calls `body` with the components of each entity that has them all, after the entity if it takes
    /// that. Those that are `const` do not count as changed.
    ///
    /// Nothing moves meanwhile: despawns, additions, removals and events wait until the outermost loop
    /// ends, and whatever would run scripts fails.
    template <class... Components, class... Excluded, class Body>
    void each(Without<Excluded...> /*excluded*/, Body&& body) {
        const std::array terms{detail::term_of<Components>()..., detail::term_of<Excluded>(UNDANGLE_WITHOUT)...};
        const OpenLoop open(world_, terms.data(), terms.size());
        for (std::size_t position = 0; position < open.loop.count; ++position) {
            each_in<Components...>(open.loop.batches[position], body, std::index_sequence_for<Components...>());
        }
    }
    template <class... Components, class Body>
    void each(Body&& body) {
        each<Components...>(without<>, body);
    }

    // Children, links and holds.

    /// Gives an entity a parent, or with the null entity none. A child is despawned with its parent.
    void set_parent(Entity child, Entity parent) { run(undangle_set_parent, child.handle, parent.handle); }
    [[nodiscard]] Entity parent(Entity child) const { return {ask<UndangleEntity>(undangle_parent, child.handle)}; }
    [[nodiscard]] std::vector<Entity> children(Entity parent) const {
        return ask_list(undangle_children, parent.handle);
    }

    /// Defines a kind of link. If it `despawns_sources`, an entity dies with what it is linked to.
    void define_relation(const std::string& name, bool despawns_sources = false) {
        run(undangle_define_relation, name.c_str(), despawns_sources);
    }
    void link(Entity source, const std::string& relation, Entity target) {
        run(undangle_link, source.handle, relation.c_str(), target.handle);
    }
    bool unlink(Entity source, const std::string& relation, Entity target) {
        return ask<bool>(undangle_unlink, source.handle, relation.c_str(), target.handle);
    }
    [[nodiscard]] std::vector<Entity> links(Entity source, const std::string& relation) const {
        return ask_list(undangle_links, source.handle, relation.c_str());
    }
    [[nodiscard]] std::vector<Entity> linked_by(Entity target, const std::string& relation) const {
        return ask_list(undangle_linked_by, target.handle, relation.c_str());
    }

    /// Has an entity, or `the_world`, keep `target` alive. Unlike a `Strong`, this is saved, and a cycle of
    /// holds is collected.
    void hold(Entity holder, Entity target) { run(undangle_hold, holder.handle, target.handle); }
    bool release(Entity holder, Entity target) { return ask<bool>(undangle_release, holder.handle, target.handle); }

    /// Holds an entity from outside the world.
    [[nodiscard]] Strong share(Entity entity) {
        Strong strong;
        strong.entity_ = entity;
        strong.hold_ = detail::share(ask<UndangleStrong>(undangle_share, entity.handle), undangle_free_strong);
        return strong;
    }

    // Systems and time.

    /// Adds a function that runs each tick, after those added earlier. One of the same name is replaced.
    template <class Function>
    void add_system(const std::string& name, Function function, Order order = {}) {
        run(undangle_add_system,
            UndangleSystem{name.c_str(), callback(std::move(function)), {}, order.after, order.before});
    }
    bool remove_system(const std::string& name) { return ask<bool>(undangle_remove_system, name.c_str()); }

    /// Runs one tick of `dt` seconds: the timers that are due, then each system.
    void step(double dt) { run(undangle_step, dt); }
    [[nodiscard]] std::uint64_t tick() const { return ask<UndangleTime>(undangle_time).tick; }
    [[nodiscard]] double time() const { return ask<UndangleTime>(undangle_time).seconds; }
    [[nodiscard]] double dt() const { return ask<UndangleTime>(undangle_time).dt; }
    /// A number from 0 up to but not including 1, from a generator that saves hold.
    double random() { return ask<double>(undangle_random); }

    /// Takes the failures of systems, callbacks and scripts so far, oldest first.
    std::vector<std::string> take_reports() {
        std::vector<std::string> reports;
        for (UndangleText next{}; (next = ask<UndangleText>(undangle_take_report)).data != nullptr;) {
            reports.push_back(detail::to_string(next));
        }
        return reports;
    }
    /// In strict mode a failure that is reported also ends `step`, which throws it.
    void set_strict(bool is_strict) { run(undangle_set_strict, is_strict); }
    /// Sends `UNDANGLE_REPORTS`, `UNDANGLE_WARNINGS` or `UNDANGLE_PRINTS` to a function of a `std::string_view`.
    template <class Function>
    void set_log(UndangleChannel channel, Function log) {
        run(undangle_set_log, channel, callback([log = std::move(log)](const Call& call) mutable { log(call.cause); }));
    }

    // Timers, events and hooks. An `action` is a callback, or the name of a handler. A save can hold a
    // name and its data, and fails on a callback that belongs to an entity or was given during play.

    /// Gives a callback a name, for timers and listeners, also those of scripts.
    template <class Function>
    void define_handler(const std::string& name, Function function) {
        run(undangle_define_handler, name.c_str(), callback(std::move(function)));
    }

    /// Runs an action once, after `seconds` of game time. The timer ends with its owner.
    template <class Action, class Data = std::nullopt_t>
    Token after(Entity owner, double seconds, Action action, const Data& data = std::nullopt, Site site = Site()) {
        return with_data(data, [&](UndangleData lent) {
            return ask<Token>(undangle_after, owner.handle, seconds, to_action(std::move(action), site), lent);
        });
    }

    /// As `after`, once for each `period` that passes.
    template <class Action, class Data = std::nullopt_t>
    Token every(Entity owner, double period, Action action, const Data& data = std::nullopt, Site site = Site()) {
        return with_data(data, [&](UndangleData lent) {
            return ask<Token>(undangle_every, owner.handle, period, to_action(std::move(action), site), lent);
        });
    }

    /// Listens for an event on `source`, for as long as both it and `owner` live.
    template <class Action>
    Token watch(Entity owner, Entity source, const std::string& event, Action action, Site site = Site()) {
        return ask<Token>(undangle_listen, owner.handle, source.handle, event.c_str(),
                          to_action(std::move(action), site));
    }
    template <class Action>
    Token on(Entity source, const std::string& event, Action action, Site site = Site()) {
        return watch(source, source, event, std::move(action), site);
    }
    template <class Action>
    Token on_any(const std::string& event, Action action, Site site = Site()) {
        return ask<Token>(undangle_on_any, event.c_str(), to_action(std::move(action), site));
    }

    /// Calls the listeners, also those of scripts, with a copy of `data`; inside a loop, when that ends.
    template <class Data = std::nullopt_t>
    void emit(Entity source, const std::string& event, const Data& data = std::nullopt) {
        with_data(data, [&](UndangleData lent) { run(undangle_emit, source.handle, event.c_str(), lent); });
    }

    /// Calls `hook` for each new instance of `T`.
    template <class T, class Function>
    Token on_add(Function hook, Site site = Site()) {
        const UndangleType type = detail::type_of<T>();
        return ask<Token>(undangle_add_hook, type, false, callback(std::move(hook)), site);
    }
    /// Calls `hook` just before each instance of `T` goes.
    template <class T, class Function>
    Token on_remove(Function hook, Site site = Site()) {
        const UndangleType type = detail::type_of<T>();
        return ask<Token>(undangle_add_hook, type, true, callback(std::move(hook)), site);
    }

    [[nodiscard]] bool is_active(Token token) const noexcept { return undangle_is_active(world_, token); }
    bool cancel(Token token) { return ask<bool>(undangle_cancel, token); }
    /// Has saves leave a timer or a listener out.
    void mark_callback_transient(Token token) { run(undangle_mark_callback_transient, token); }

    /// Runs `job` once no tick, callback or loop is in progress. This is how a system saves.
    template <class Function>
    void defer(Function job) {
        run(undangle_defer, callback(std::move(job)));
    }

    // Saves and snapshots.

    /// Has saves leave `T` out. Otherwise they fail on a component that is not described.
    template <class T>
    void mark_transient() {
        run(undangle_mark_transient, detail::type_of<T>());
    }

    /// The whole game, with its scripts.
    [[nodiscard]] std::vector<char> save() {
        register_described();
        const auto bytes = ask<UndangleText>(undangle_save);
        return {bytes.data, bytes.data + bytes.length};
    }
    void save_file(const std::string& path) {
        register_described();
        run(undangle_save_file, path.c_str());
    }

    /// Replaces the whole game with a save's, or fails and changes nothing. After this world's own save,
    /// the handles that are kept outside are good again too.
    void restore(const std::vector<char>& save, Site site = Site()) {
        register_described();
        run(undangle_restore, UndangleText{save.data(), save.size()}, site);
    }
    void restore_file(const std::string& path, Site site = Site()) {
        register_described();
        run(undangle_restore_file, path.c_str(), site);
    }

    /// Has the saves from before `version` of the game call a component, or its `field` unless that is
    /// null, by its `new_name`. If that is null, it is dropped. A nested member is named by its path, such as
    /// "stats.damage". The data of timers goes by their handler's name, in place of a component's.
    void add_rename(std::uint32_t version, const char* component, const char* field, const char* new_name) {
        run(undangle_add_rename, version, component, field, new_name);
    }

    /// A hash of all that a save would hold, which is equal for equal games.
    [[nodiscard]] std::uint64_t checksum() { return ask<std::uint64_t>(undangle_checksum); }

    /// Copies the state for `roll_back`: the bytes of what is trivially copyable, and of any other
    /// component what is described.
    [[nodiscard]] Snapshot snapshot() {
        Snapshot snapshot;
        snapshot.state_ = detail::share(ask<UndangleSnapshot>(undangle_snapshot), undangle_free_snapshot);
        return snapshot;
    }
    void roll_back(const Snapshot& snapshot, Site site = Site()) {
        run(undangle_roll_back, snapshot.state_ ? *snapshot.state_ : UndangleSnapshot{}, site);
    }

    /// Has snapshots use the copy constructor of `T`, which is quicker and needs no description.
    template <class T>
    void register_cloned() {
        const UndangleCopy copy = [](void*, void* to, const void* from) {
            const T& original = *detail::value_at<T>(const_cast<void*>(from));
            return detail::guard([&] { detail::construct_at<T>(to, original); });
        };
        run(undangle_register_cloned, detail::type_of<T>(), copy);
    }

    // Scripts, which see every described struct.

    /// Sets how long one call into scripts may take, and how many bytes they may hold; 0 is no limit.
    void limit_scripts(double seconds, std::size_t bytes) { run(undangle_limit_scripts, seconds, bytes); }

    /// Runs a game's top level: a script, or a folder with `main.lua`.
    void load_scripts(const std::string& path) {
        register_described();
        run(undangle_load_scripts, path.c_str());
    }
    /// Reads that game again, and keeps what play has changed.
    void reload_scripts() { run(undangle_reload_scripts); }

    /// Runs source text as a top level. `name` is the file that messages blame.
    void run_script(const std::string& name, std::string_view source) {
        register_described();
        run(undangle_run_script, name.c_str(), UndangleText{source.data(), source.size()});
    }

    /// Writes the types of all that scripts can use into a folder, for an editor.
    void write_definitions(const std::string& folder) { run(undangle_write_definitions, folder.c_str()); }

    /// Gives scripts a global function. Its parameters and its result have types that can be described.
    /// What it throws is raised in the script.
    template <class Function>
    void add_function(const std::string& name, Function function) {
        using Signature = decltype(std::function{function});
        add_function_of(name, std::move(function), static_cast<Signature*>(nullptr));
    }

    /// Calls a global function of the scripts.
    template <class Result = void, class... Arguments>
    Result call(const std::string& name, const Arguments&... arguments) {
        const auto call_with = [&](UndangleData result, auto&&... lent) {
            const std::array<UndangleData, sizeof...(lent)> list{lent.data()...};
            run(undangle_call, name.c_str(), list.data(), list.size(), result);
        };
        if constexpr (std::is_void_v<Result>) {
            call_with({}, detail::Lent(detail::as_shown(arguments))...);
        } else {
            Result result{};
            call_with(detail::Lent(result).data(), detail::Lent(detail::as_shown(arguments))...);
            return result;
        }
    }

    /// Serves the inspector on a port of 127.0.0.1, or on any if that is 0, and returns its address.
    std::string open_inspector(std::uint16_t port = 0) { return ask_text(undangle_open_inspector, port); }
    /// Answers the inspector's page, and says whether the game may run its next tick.
    [[nodiscard]] bool serve_inspector() { return ask<bool>(undangle_serve_inspector); }

private:
    World(const std::uint64_t* seed, std::in_place_t /*tag*/)
        : World(detail::ask<UndangleWorld>(undangle_new_world, seed)) {
        register_described();
    }
    explicit World(UndangleWorld world) noexcept : world_(world) {}

    /// A loop that ends with this, also when its body throws.
    struct OpenLoop {
        OpenLoop(UndangleWorld in, const UndangleTerm* terms, std::size_t count)
            : world(in), loop(detail::ask<UndangleLoop>(undangle_begin_loop, in, terms, count)) {}
        OpenLoop(const OpenLoop&) = delete;
        OpenLoop& operator=(const OpenLoop&) = delete;
        ~OpenLoop() { undangle_end_loop(world, &loop); }

        UndangleWorld world;
        UndangleLoop loop;
    };

    template <class... Components, class Body, std::size_t... position>
    static void each_in(UndangleBatch batch, Body& body, std::index_sequence<position...> /*positions*/) {
        const std::tuple columns{static_cast<detail::Stored<Components>*>(batch.columns[position])...};
        for (std::size_t row = 0; row < batch.count; ++row) {
            if constexpr (std::is_invocable_v<Body&, Entity, Components&...>) {
                body(Entity{batch.entities[row]}, detail::unbox<Components>(std::get<position>(columns)[row])...);
            } else {
                body(detail::unbox<Components>(std::get<position>(columns)[row])...);
            }
        }
    }

    template <class Function, class... Arguments>
    void run(Function function, Arguments... arguments) {
        detail::check(function(world_, arguments...));
    }

    template <class Result, class Function, class... Arguments>
    Result ask(Function function, Arguments... arguments) const {
        return detail::ask<Result>(function, world_, arguments...);
    }

    template <class... Arguments>
    [[nodiscard]] std::string ask_text(Arguments... arguments) const {
        return detail::to_string(ask<UndangleText>(arguments...));
    }

    template <class... Arguments>
    [[nodiscard]] std::vector<Entity> ask_list(Arguments... arguments) const {
        const auto list = ask<UndangleEntities>(arguments...);
        std::vector<Entity> entities(list.count);
        std::transform(list.items, list.items + list.count, entities.begin(),
                       [](UndangleEntity it) { return Entity{it}; });
        return entities;
    }

    /// A world that is a static object may be older than some descriptions.
    void register_described() {
        for (const auto& types = detail::described_types(); registered_ < types.size(); ++registered_) {
            run(undangle_register, types[registered_]());
        }
    }

    template <class Function>
    UndangleCallback callback(Function function) {
        struct Context {
            World& world;
            Function function;

            void operator()(const UndangleCall& given) {
                Call call{world, {given.subject}, {given.source}, {given.text.data, given.text.length}};
                if constexpr (std::is_invocable_v<Function&>) {
                    function();
                } else if constexpr (std::is_invocable_v<Function&, Call&>) {
                    function(call);
                } else {
                    function(world);
                }
            }
        };
        const auto invoke = [](void* context, const UndangleCall* call) {
            return detail::guard([&] { (*static_cast<Context*>(context))(*call); });
        };
        return {invoke, new Context{*this, std::move(function)},
                [](void* context) noexcept { delete static_cast<Context*>(context); }};
    }

    template <class Action>
    UndangleAction to_action(Action&& action, Site site) {
        if constexpr (std::is_same_v<Action, std::string>) {
            return {action.c_str(), {}, site};
        } else if constexpr (std::is_convertible_v<Action, const char*>) {
            return {action, {}, site};
        } else {
            return {nullptr, callback(std::forward<Action>(action)), site};
        }
    }

    template <class Data, class Use>
    static auto with_data(const Data& data, Use use) {
        if constexpr (std::is_same_v<Data, std::nullopt_t>) {
            return use({});
        } else {
            return use(detail::Lent(detail::as_shown(data)).data());
        }
    }

    template <class... Arguments, std::size_t... position>
    static std::tuple<Arguments...> read_all([[maybe_unused]] const Call& call,
                                             std::index_sequence<position...> /*positions*/) {
        return {call.data<Arguments>(position)...};
    }

    template <class Function, class Result, class... Parameters>
    void add_function_of(const std::string& name, Function function,
                         std::function<Result(Parameters...)>* /*signature*/) {
        auto with_arguments = [this, function = std::move(function)](const Call& call) mutable {
            auto arguments = read_all<std::decay_t<Parameters>...>(call, std::index_sequence_for<Parameters...>());
            if constexpr (std::is_void_v<Result>) {
                static_cast<void>(this);
                std::apply(function, std::move(arguments));
            } else {
                with_data(std::apply(function, std::move(arguments)),
                          [&](UndangleData result) { run(undangle_return, result); });
            }
        };
        run(undangle_add_function, name.c_str(), sizeof...(Parameters), callback(std::move(with_arguments)));
    }

    UndangleWorld world_;
    /// How many of the described types it has registered.
    std::size_t registered_ = 0;
};

template <class T>
T Call::data(std::size_t position) const {
    T value{};
    detail::check(undangle_read(world.handle(), position, detail::Lent(value).data()));
    return value;
}

}  // namespace undangle

template <>
struct std::hash<undangle::Entity> {
    std::size_t operator()(undangle::Entity entity) const noexcept {
        return std::hash<std::uint64_t>()(entity.handle.bits);
    }
};
