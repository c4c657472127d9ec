// The C API of undangle, an entity runtime whose references never dangle. The manual's page "From C"
// is its guide. This file is generated from the crate undangle-c; do not edit it.
//
// Failures. A function that returns an UndangleStatus has failed unless that is UNDANGLE_OK, and
// undangle_last_error() then says why. A stale handle, a null and a wrong size are such failures.
//
// Pointers that you pass need last only for the call, and must point to what their types say.
//
// The address of a component is good until the next call that may move a value in that world: a spawn,
// a despawn, an addition, a removal, the end of a loop, or anything that runs scripts or callbacks, as a
// step and a restore do. Inside a loop nothing moves, so there it is good until the loop ends. To keep a
// component for longer, keep an UndangleRef. Text that a call gives out is good until the next call on
// that thread.
//
// Components that you pass to a spawn or an addition are taken over, also if the call fails: do not
// destroy them. Only one whose type or size is wrong stays yours.
//
// Your functions must return; no exception and no longjmp may leave them. A callback may use its world.
// A destructor, a constructor, a copy, an accessor and a log are refused if they try.
//
// Threads. Any thread may use a world, but only one at a time. Its callbacks and its types' functions
// run on that thread. Different worlds need no care.

#ifndef UNDANGLE_H
#define UNDANGLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// The bits of `UNDANGLE_THE_WORLD`, which stands where an entity or the world may.
#define UNDANGLE_THE_WORLD_BITS 1

/// The most arguments that a function of the host's takes.
#define UNDANGLE_MAX_ARGUMENTS 8

/// `UNDANGLE_OK`, or the class of a failure. `undangle_last_error` gives its message.
typedef int32_t UndangleStatus;

/// Names one world for ever. Once that has been freed, every call with it fails.
typedef struct UndangleWorld {
  uint64_t bits;
} UndangleWorld;

/// UTF-8 that ends with a zero.
typedef const char *UndangleString;

/// Names one entity for ever. Its bits mean nothing outside this process.
typedef struct UndangleEntity {
  uint64_t bits;
} UndangleEntity;

/// Bytes and their number. Text that undangle gives out also ends with a zero, which is not counted.
typedef struct UndangleText {
  const char *data;
  size_t length;
} UndangleText;

/// What a callback is called with. It holds until that returns.
typedef struct UndangleCall {
  struct UndangleWorld world;
  /// The owner of a timer or a listener; the entity of a hook, or of a listener on any entity.
  struct UndangleEntity subject;
  /// What the event was emitted on, for a listener.
  struct UndangleEntity source;
  /// A hook's cause, such as "add", "remove", "despawn" or "restore"; the text for a log.
  struct UndangleText text;
} UndangleCall;

/// A function that a world calls. A failure that it returns is reported, and the game goes on.
typedef UndangleStatus (*UndangleFunction)(void *context, const struct UndangleCall *call);

/// A function and its context. `free`, unless it is null, is called once when the world is done with
/// them, also if the call that they are given to fails.
typedef struct UndangleCallback {
  UndangleFunction function;
  void *context;
  void (*free)(void *context);
} UndangleCallback;

/// A line of the host's source, for errors to blame. `UNDANGLE_HERE` makes one.
typedef struct UndangleSite {
  UndangleString file;
  uint32_t line;
} UndangleSite;

/// What a timer or a listener runs: a handler by its name, or else a callback.
///
/// A save can hold a name, and not a function. So it fails on a callback that belongs to an entity or
/// was given during play, unless that is marked transient.
typedef struct UndangleAction {
  UndangleString handler;
  struct UndangleCallback callback;
  /// The line that reports blame.
  struct UndangleSite site;
} UndangleAction;

/// Names a type for as long as the process lasts, in every world. 0 is none.
typedef uint32_t UndangleType;

/// A value of the caller's, with its type and its size. `UNDANGLE_DATA` makes one. Where data is
/// optional, all zeros is none.
typedef struct UndangleData {
  UndangleType type;
  void *value;
  size_t size;
} UndangleData;

/// Names one timer, listener or hook for ever.
typedef struct UndangleToken {
  uint64_t serial;
  uint32_t position;
} UndangleToken;

/// Builds a copy of `from` in zeroed memory.
typedef UndangleStatus (*UndangleCopy)(void *context, void *to, const void *from);

/// What is to be done with a component.
typedef uint32_t UndangleUse;

/// A component, what it is wanted for, and the size that the caller takes it to have. `UNDANGLE_TERM`
/// makes one.
typedef struct UndangleTerm {
  UndangleType type;
  UndangleUse usage;
  size_t size;
} UndangleTerm;

/// Names one instance of a component for ever. It ends when the component is removed or the entity
/// despawned; adding the component again does not revive it.
typedef struct UndangleRef {
  struct UndangleWorld world;
  struct UndangleEntity entity;
  uint32_t instance;
  UndangleType component;
} UndangleRef;

/// Entities that lie side by side, and their values.
typedef struct UndangleBatch {
  const struct UndangleEntity *entities;
  /// At least 1.
  size_t count;
  /// For each term that reads or writes, in their order, an array with a value for each entity.
  void *const *columns;
} UndangleBatch;

/// A loop in progress. All that it points to holds until `undangle_end_loop`.
typedef struct UndangleLoop {
  const struct UndangleBatch *batches;
  size_t count;
  uint64_t number;
} UndangleLoop;

/// The state of one world at one moment, in memory. It may outlive that world.
typedef struct UndangleSnapshot {
  uint64_t bits;
} UndangleSnapshot;

/// A list of entities, which holds until the next call that gives one on this thread.
typedef struct UndangleEntities {
  const struct UndangleEntity *items;
  size_t count;
} UndangleEntities;

/// A hold from outside the world. It may outlive that, and may be freed in a destructor or on any thread.
typedef struct UndangleStrong {
  uint64_t bits;
} UndangleStrong;

/// A world's clock.
typedef struct UndangleTime {
  /// The number of ticks begun.
  uint64_t tick;
  /// Game time in seconds.
  double seconds;
  /// The game time that the current or last tick has added.
  double dt;
} UndangleTime;

/// A system. Only `name` and `run` must be given.
typedef struct UndangleSystem {
  UndangleString name;
  /// Runs each tick.
  struct UndangleCallback run;
  /// Runs once, just before the first tick after the system was added.
  struct UndangleCallback init;
  /// The name of a system that is to run before it.
  UndangleString after;
  /// The name of one that is to run after it.
  UndangleString before;
} UndangleSystem;

/// What a log is given.
typedef uint32_t UndangleChannel;

/// Builds a type's default value in zeroed memory.
typedef UndangleStatus (*UndangleConstruct)(void *context, void *value);

/// One part of a value, which an accessor is to read or to write.
///
/// `leaf` points to a value of the part's type. For a list that is its length, a `size_t`, and new
/// elements are defaults. For an optional it is a `bool`, which says whether there is a content. For a
/// struct it is null: a write makes that its default, and a read only asks whether it can be read. Text
/// that is read need last only until the accessor's next call.
typedef struct UndangleAccess {
  /// The way to the part: the position of a field or of an element, or 0 for an optional's content.
  const size_t *path;
  size_t depth;
  void *leaf;
  bool is_write;
} UndangleAccess;

/// Reaches the parts of a value that are not at offsets in its bytes, such as a `std::string`'s. Two
/// reads with no write between them must give the same.
typedef UndangleStatus (*UndangleAccessor)(void *context, void *value, const struct UndangleAccess *access);

/// What `undangle_define_type` is told. All after `alignment` may be null.
///
/// Values are moved by copying their bytes. Keep one that cannot bear that behind a pointer.
typedef struct UndangleTypeInfo {
  /// Scripts and saves know it by this, without any `namespace::`, and with a capital first letter.
  UndangleString name;
  size_t size;
  size_t alignment;
  /// Runs once for each value, when that ends.
  void (*destroy)(void *value);
  /// Without it the default is all zeros, which `destroy` must then bear.
  UndangleConstruct construct;
  UndangleAccessor accessor;
  /// What `construct`, `accessor` and an `UndangleCopy` are given.
  void *context;
} UndangleTypeInfo;

/// A field of a struct. A type that has an accessor needs no `offset` and no `size`.
typedef struct UndangleField {
  UndangleString name;
  UndangleType type;
  size_t offset;
  size_t size;
} UndangleField;

/// It is only read.
#define UNDANGLE_READ 0

/// It may be written, and counts as changed.
#define UNDANGLE_WRITE 1

/// A loop leaves out the entities that have it.
#define UNDANGLE_WITHOUT 2

/// The first of each kind of failure that is reported. It goes to stderr at first.
#define UNDANGLE_REPORTS 0

/// Warnings, which go to stderr at first.
#define UNDANGLE_WARNINGS 1

/// What scripts print, with its newlines. It goes to stdout at first.
#define UNDANGLE_PRINTS 2

/// The call has succeeded.
#define UNDANGLE_OK 0

/// The entity has been despawned, or the world or another object has been freed.
#define UNDANGLE_DEAD 1

/// The entity is known, but is not here now.
#define UNDANGLE_UNLOADED 2

/// The entity is being despawned, or the component is being removed.
#define UNDANGLE_DYING 3

/// The instance that a reference names has gone, though its entity lives.
#define UNDANGLE_STALE 4

/// The entity lacks the component.
#define UNDANGLE_MISSING 5

/// One value would be lent twice, once of them for writing.
#define UNDANGLE_ALIASED 6

/// A type or a name was given twice.
#define UNDANGLE_DUPLICATE 7

/// Nothing has that name.
#define UNDANGLE_UNKNOWN_NAME 8

/// An argument is null, or has the wrong type, size or range; or the call is not allowed now.
#define UNDANGLE_INVALID 9

/// An order or a hierarchy would run in a circle.
#define UNDANGLE_CYCLE 10

/// A documented limit was reached.
#define UNDANGLE_LIMIT 11

/// A file could not be read or written.
#define UNDANGLE_IO 12

/// The bytes are not a whole, sound save.
#define UNDANGLE_DAMAGED 13

/// The save is from a later undangle, or from a later version of the game.
#define UNDANGLE_TOO_NEW 14

/// A script failed.
#define UNDANGLE_SCRIPT 15

/// Any other failure, such as one of the game's own.
#define UNDANGLE_OTHER 16

/// `bool`.
#define UNDANGLE_BOOL 1

/// `int8_t`.
#define UNDANGLE_I8 2

/// `int16_t`.
#define UNDANGLE_I16 3

/// `int32_t`.
#define UNDANGLE_I32 4

/// `int64_t`.
#define UNDANGLE_I64 5

/// `uint8_t`.
#define UNDANGLE_U8 6

/// `uint16_t`.
#define UNDANGLE_U16 7

/// `uint32_t`.
#define UNDANGLE_U32 8

/// `uint64_t`.
#define UNDANGLE_U64 9

/// `float`.
#define UNDANGLE_F32 10

/// `double`.
#define UNDANGLE_F64 11

/// `UndangleEntity`. Scripts have the null one as nil.
#define UNDANGLE_ENTITY 12

/// `UndangleText`. It owns nothing, so it is a field only of a type that has an accessor.
#define UNDANGLE_TEXT 13

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/// Gives a callback a name for timers and listeners, also those of scripts, or replaces the one that had it.
UndangleStatus undangle_define_handler(struct UndangleWorld world,
                                       UndangleString name,
                                       struct UndangleCallback callback);

/// Runs an action once, after `seconds` of game time, with a copy of `data`. The timer belongs to an
/// entity or to the world, and ends with that. `token` may be null.
UndangleStatus undangle_after(struct UndangleWorld world,
                              struct UndangleEntity owner,
                              double seconds,
                              struct UndangleAction action,
                              struct UndangleData data,
                              struct UndangleToken *token);

/// As `undangle_after`, once for each `period` that passes.
UndangleStatus undangle_every(struct UndangleWorld world,
                              struct UndangleEntity owner,
                              double period,
                              struct UndangleAction action,
                              struct UndangleData data,
                              struct UndangleToken *token);

/// Listens for an event on `source`, for as long as both it and `owner` live. Each is an entity or the
/// world. The runtime emits "despawn" on an entity just before it dies. `token` may be null.
UndangleStatus undangle_listen(struct UndangleWorld world,
                               struct UndangleEntity owner,
                               struct UndangleEntity source,
                               UndangleString event,
                               struct UndangleAction action,
                               struct UndangleToken *token);

/// Listens for an event on every entity. `token` may be null.
UndangleStatus undangle_on_any(struct UndangleWorld world,
                               UndangleString event,
                               struct UndangleAction action,
                               struct UndangleToken *token);

/// Calls the listeners on an entity or on the world, also those of scripts, with a copy of `data`.
/// Inside a loop they are called when the loop ends.
UndangleStatus undangle_emit(struct UndangleWorld world,
                             struct UndangleEntity source,
                             UndangleString event,
                             struct UndangleData data);

/// Calls a hook for each new instance of a component, or if `is_for_removal`, just before each goes.
/// The value can be read in both. `token` may be null.
UndangleStatus undangle_add_hook(struct UndangleWorld world,
                                 UndangleType type,
                                 bool is_for_removal,
                                 struct UndangleCallback hook,
                                 struct UndangleSite site,
                                 struct UndangleToken *token);

/// Whether a timer, listener or hook can still run. It is false too if the world is freed or busy.
bool undangle_is_active(struct UndangleWorld world, struct UndangleToken token);

/// Ends a timer, listener or hook. It is safe with any token at any time. `was_active` may be null.
UndangleStatus undangle_cancel(struct UndangleWorld world, struct UndangleToken token, bool *was_active);

/// Says that a timer or a listener is no part of the game's state, so that saves leave it out.
UndangleStatus undangle_mark_callback_transient(struct UndangleWorld world, struct UndangleToken token);

/// Runs a callback once no tick, callback or loop is in progress, which may be at once. This is how a
/// system saves or restores.
UndangleStatus undangle_defer(struct UndangleWorld world, struct UndangleCallback job);

/// Copies an argument of the running callback over `data`, or fails and changes nothing. The data of a
/// timer or an event is at position 0. Fields that the argument lacks stay as they are.
UndangleStatus undangle_read(struct UndangleWorld world, size_t position, struct UndangleData data);

/// Gives a copy of `data` to the script that has called the running function, as its result.
UndangleStatus undangle_return(struct UndangleWorld world, struct UndangleData data);

/// Makes a type a component of this world. Its first use does that too, but a script or a restore
/// knows only the types that are registered by then.
UndangleStatus undangle_register(struct UndangleWorld world, UndangleType type);

/// Has snapshots copy a type that has a destructor with this function. With none they copy what is
/// described of it, and fail if nothing is.
UndangleStatus undangle_register_cloned(struct UndangleWorld world, UndangleType type, UndangleCopy copy);

/// Says that a type is no part of the game's state, so that saves leave it out. Otherwise a save fails
/// on a component that is not described.
UndangleStatus undangle_mark_transient(struct UndangleWorld world, UndangleType type);

/// Adds `count` components to an entity, and takes them over. One that it has already is overwritten,
/// and references to that stay good. Inside a loop it happens when the loop ends.
///
/// # Safety
/// `components` points to that many.
UndangleStatus undangle_add(struct UndangleWorld world,
                            struct UndangleEntity entity,
                            const struct UndangleData *components,
                            size_t count);

/// Removes a component if the entity has it. References to it then fail, and name `site`. Inside a loop
/// it happens when the loop ends. `was_there` may be null.
UndangleStatus undangle_remove(struct UndangleWorld world,
                               struct UndangleEntity entity,
                               UndangleType type,
                               struct UndangleSite site,
                               bool *was_there);

/// Makes an entity from `count` components, and takes those over. `entity` may be null.
///
/// Inside a loop the entity is alive at once, and gets its components when the loop ends.
///
/// # Safety
/// `components` points to that many.
UndangleStatus undangle_spawn(struct UndangleWorld world,
                              const struct UndangleData *components,
                              size_t count,
                              struct UndangleEntity *entity);

/// As `undangle_spawn`, under a chosen id such as "player", which must not be alive. If it has lived
/// before, this is the same entity again.
///
/// # Safety
/// `components` points to `count` of them.
UndangleStatus undangle_spawn_as(struct UndangleWorld world,
                                 UndangleString uid,
                                 const struct UndangleData *components,
                                 size_t count,
                                 struct UndangleEntity *entity);

/// Ends an entity and its subtree. From then on every reference to them fails, and names `site`.
///
/// Inside a loop that happens when the loop ends, and asking twice is the same as once.
UndangleStatus undangle_despawn(struct UndangleWorld world,
                                struct UndangleEntity entity,
                                struct UndangleSite site);

/// Whether a handle reaches an entity. It is false too if the world is freed or busy.
bool undangle_is_alive(struct UndangleWorld world, struct UndangleEntity entity);

/// As `undangle_is_alive`, with the reason if it is not.
UndangleStatus undangle_ensure_alive(struct UndangleWorld world, struct UndangleEntity entity);

/// Counts the living entities.
UndangleStatus undangle_count(struct UndangleWorld world, size_t *count);

/// Names an entity. Errors quote the name, also after its death.
UndangleStatus undangle_set_name(struct UndangleWorld world,
                                 struct UndangleEntity entity,
                                 UndangleString name);

/// Gives an entity's name. Its `data` is null if it has none.
UndangleStatus undangle_name(struct UndangleWorld world,
                             struct UndangleEntity entity,
                             struct UndangleText *name);

/// Gives an entity's lasting id, a UUID. Unlike its handle, that is the same after a save in any process.
UndangleStatus undangle_uid(struct UndangleWorld world,
                            struct UndangleEntity entity,
                            struct UndangleText *uid);

/// Finds the living entity that has this UUID or chosen id. It gives the null handle if there is none.
UndangleStatus undangle_find(struct UndangleWorld world, UndangleString uid, struct UndangleEntity *entity);

/// Gives the handle of a chosen id, also before that is spawned. It stays the same through every restore.
UndangleStatus undangle_refer(struct UndangleWorld world, UndangleString uid, struct UndangleEntity *entity);

/// Serves the inspector on `port` of 127.0.0.1, or on any free one if that is 0, until the world is
/// freed. Whoever knows the `address` can read and change the world.
UndangleStatus undangle_open_inspector(struct UndangleWorld world,
                                       uint16_t port,
                                       struct UndangleText *address);

/// Answers the inspector's page, if that is open. Call it before each tick, and run that only if it
/// `may_tick`, which is false while the page has paused the game.
UndangleStatus undangle_serve_inspector(struct UndangleWorld world, bool *may_tick);

/// Returns the address of an entity's component, or null if `undangle_get` would fail. It makes no
/// message, so a miss is quick.
void *undangle_try_get(struct UndangleWorld world, struct UndangleEntity entity, struct UndangleTerm term);

/// Gives the address of an entity's component, or says why it has none.
UndangleStatus undangle_get(struct UndangleWorld world,
                            struct UndangleEntity entity,
                            struct UndangleTerm term,
                            void **value);

/// Gives a reference to the instance of a component that an entity has now.
UndangleStatus undangle_reference(struct UndangleWorld world,
                                  struct UndangleEntity entity,
                                  UndangleType type,
                                  struct UndangleRef *reference);

/// Returns the address of the instance that a reference names, or null if `undangle_follow` would
/// fail. It makes no message, so a miss is quick.
void *undangle_try_follow(const struct UndangleRef *reference, struct UndangleTerm term);

/// Gives the address of the instance that a reference names, or says what has ended it, and where.
UndangleStatus undangle_follow(const struct UndangleRef *reference, struct UndangleTerm term, void **value);

/// Begins a loop over the entities that match `count` terms, of which at least one reads or writes.
///
/// Until the last open loop ends, no value moves. A spawn's components, a despawn, an addition, a
/// removal and an event wait for that. Whatever would run scripts or callbacks fails.
///
/// # Safety
/// `terms` points to that many.
UndangleStatus undangle_begin_loop(struct UndangleWorld world,
                                   const struct UndangleTerm *terms,
                                   size_t count,
                                   struct UndangleLoop *loop);

/// Ends a loop. If it is the last, the changes that have waited are made; one that fails is reported.
UndangleStatus undangle_end_loop(struct UndangleWorld world, const struct UndangleLoop *loop);

/// Saves the whole game, with its scripts. The bytes have no zero after them, and hold until the
/// world's next save or its end. It fails inside a tick or a callback; see `undangle_defer`.
UndangleStatus undangle_save(struct UndangleWorld world, struct UndangleText *bytes);

/// Replaces the whole game with a save's, or fails and changes nothing. Every described entity and
/// reference in it comes back naming the same thing.
///
/// After this world's own save, the handles that the host has kept are good again too. After any other
/// they are dead, but for those of chosen ids.
UndangleStatus undangle_restore(struct UndangleWorld world,
                                struct UndangleText bytes,
                                struct UndangleSite site);

/// As `undangle_save`, to a file. A full disk or a crash leaves an earlier file of that name whole.
UndangleStatus undangle_save_file(struct UndangleWorld world, UndangleString path);

/// As `undangle_restore`, from a file.
UndangleStatus undangle_restore_file(struct UndangleWorld world,
                                     UndangleString path,
                                     struct UndangleSite site);

/// Has the saves from before `version` of the game, which counts from 1, call a component or a field by
/// its `new_name`. If `field` is null it is the component. If `new_name` is null, that is dropped.
///
/// A nested field is named by its path, such as "stats.damage". The data of timers goes by their handler's
/// name, in place of a component's. A field that has only come or gone needs none of this.
UndangleStatus undangle_add_rename(struct UndangleWorld world,
                                   uint32_t version,
                                   UndangleString component,
                                   UndangleString field,
                                   UndangleString new_name);

/// Gives a hash of all that a save would hold, which is equal for equal games.
UndangleStatus undangle_checksum(struct UndangleWorld world, uint64_t *checksum);

/// Copies the state that a save would hold, for `undangle_roll_back`. That is far quicker than a save.
UndangleStatus undangle_snapshot(struct UndangleWorld world, struct UndangleSnapshot *snapshot);

/// Goes back to one of this world's snapshots, any number of times. Its entities and instances have the
/// very handles and references that they had, and those of everything else are dead.
UndangleStatus undangle_roll_back(struct UndangleWorld world,
                                  struct UndangleSnapshot snapshot,
                                  struct UndangleSite site);

/// Frees a snapshot, and destroys its copies of components.
UndangleStatus undangle_free_snapshot(struct UndangleSnapshot snapshot);

/// Sets how long one call into scripts may take, and how many bytes they may hold; 0 is no limit. They
/// are 10 s and 1 GiB at first. Call it before anything else about scripts.
UndangleStatus undangle_limit_scripts(struct UndangleWorld world, double seconds, size_t bytes);

/// Runs a game's top level. `path` is a script, or a folder with `main.lua`. Scripts see the described
/// types that are registered by then, and their systems run in `undangle_step`.
UndangleStatus undangle_load_scripts(struct UndangleWorld world, UndangleString path);

/// Reads the game that was last loaded again, and keeps what play has changed. If the new text fails,
/// the old goes on.
UndangleStatus undangle_reload_scripts(struct UndangleWorld world);

/// Runs source text as a top level. `name` is the file that messages blame.
UndangleStatus undangle_run_script(struct UndangleWorld world,
                                   UndangleString name,
                                   struct UndangleText source);

/// Gives scripts a global function, or one inside a global table, like "audio.play". It takes up to
/// `arity` arguments by `undangle_read`, and may `undangle_return` a result. A failure that it returns
/// is raised in the script.
UndangleStatus undangle_add_function(struct UndangleWorld world,
                                     UndangleString name,
                                     size_t arity,
                                     struct UndangleCallback function);

/// Calls a global function of the scripts with copies of `count` arguments, and copies its result over
/// `result`, which may be none.
///
/// # Safety
/// `arguments` points to that many.
UndangleStatus undangle_call(struct UndangleWorld world,
                             UndangleString name,
                             const struct UndangleData *arguments,
                             size_t count,
                             struct UndangleData result);

/// Writes `undangle.d.lua` into a folder, which gives an editor the types of all that scripts can use by
/// now: the API, their own components, the host's described types, and the names of its functions.
UndangleStatus undangle_write_definitions(struct UndangleWorld world, UndangleString folder);

/// Makes `child` the last child of `parent`, or with the null handle of nobody. A child is despawned
/// with its parent.
UndangleStatus undangle_set_parent(struct UndangleWorld world,
                                   struct UndangleEntity child,
                                   struct UndangleEntity parent);

/// Gives an entity's parent, or the null handle if it has none.
UndangleStatus undangle_parent(struct UndangleWorld world,
                               struct UndangleEntity child,
                               struct UndangleEntity *parent);

/// Lists an entity's children, in the order that they came.
UndangleStatus undangle_children(struct UndangleWorld world,
                                 struct UndangleEntity parent,
                                 struct UndangleEntities *children);

/// Defines a relation, a kind of link. When a target dies its links go, and if the relation
/// `despawns_sources`, so do the entities that were linked to it.
UndangleStatus undangle_define_relation(struct UndangleWorld world,
                                        UndangleString name,
                                        bool despawns_sources);

/// Links `source` to `target`. Doing it twice is the same as once.
UndangleStatus undangle_link(struct UndangleWorld world,
                             struct UndangleEntity source,
                             UndangleString relation,
                             struct UndangleEntity target);

/// Removes a link. `was_there` may be null.
UndangleStatus undangle_unlink(struct UndangleWorld world,
                               struct UndangleEntity source,
                               UndangleString relation,
                               struct UndangleEntity target,
                               bool *was_there);

/// Lists what `source` is linked to, in the order made.
UndangleStatus undangle_links(struct UndangleWorld world,
                              struct UndangleEntity source,
                              UndangleString relation,
                              struct UndangleEntities *targets);

/// Lists what is linked to `target`, in the order made.
UndangleStatus undangle_linked_by(struct UndangleWorld world,
                                  struct UndangleEntity target,
                                  UndangleString relation,
                                  struct UndangleEntities *sources);

/// Has an entity, or the world, keep `target` alive. From its first hold on, an entity is despawned at
/// the end of a tick in which nothing keeps it.
UndangleStatus undangle_hold(struct UndangleWorld world,
                             struct UndangleEntity holder,
                             struct UndangleEntity target);

/// Ends a hold. `was_there` may be null.
UndangleStatus undangle_release(struct UndangleWorld world,
                                struct UndangleEntity holder,
                                struct UndangleEntity target,
                                bool *was_there);

/// Holds an entity until `undangle_free_strong`. An explicit despawn still ends it.
UndangleStatus undangle_share(struct UndangleWorld world,
                              struct UndangleEntity entity,
                              struct UndangleStrong *strong);

/// Ends a hold that `undangle_share` has made.
UndangleStatus undangle_free_strong(struct UndangleStrong strong);

/// Makes an empty world. With a `seed` it is repeatable: the same inputs give the same game and the
/// same ids. That may be null.
UndangleStatus undangle_new_world(const uint64_t *seed, struct UndangleWorld *world);

/// Frees a world, and destroys its components. No hook and no listener runs.
UndangleStatus undangle_free_world(struct UndangleWorld world);

/// Runs one tick of `dt` seconds: the timers that are due, then each system, also those of scripts.
UndangleStatus undangle_step(struct UndangleWorld world, double dt);

/// Reads the world's clock.
UndangleStatus undangle_time(struct UndangleWorld world, struct UndangleTime *time);

/// Draws a number from 0 up to but not including 1. Scripts share the generator, and saves hold it.
UndangleStatus undangle_random(struct UndangleWorld world, double *number);

/// Adds a system, which runs after those added earlier. One of the same name is replaced.
UndangleStatus undangle_add_system(struct UndangleWorld world, struct UndangleSystem system);

/// Removes a system at once. `was_there` may be null.
UndangleStatus undangle_remove_system(struct UndangleWorld world, UndangleString name, bool *was_there);

/// In strict mode a failure that is reported also ends `undangle_step`, which returns it.
UndangleStatus undangle_set_strict(struct UndangleWorld world, bool is_strict);

/// Takes the oldest failure of a system, a callback or a script. Its `data` is null if there is none.
UndangleStatus undangle_take_report(struct UndangleWorld world, struct UndangleText *report);

/// Sends a channel to a callback, as its `text`. That may not use the world.
UndangleStatus undangle_set_log(struct UndangleWorld world,
                                UndangleChannel channel,
                                struct UndangleCallback log);

/// Makes a failure for a callback or a hook to return: `return undangle_fail(UNDANGLE_OTHER, "no fuel");`
UndangleStatus undangle_fail(UndangleStatus status, UndangleString message);

/// Returns the message of this thread's last failure. It holds until the next call.
const char *undangle_last_error(void);

/// Defines a type, which any world can then have as a component.
UndangleStatus undangle_define_type(const struct UndangleTypeInfo *info, UndangleType *type);

/// Describes a struct to scripts, saves and the inspector, once, before any world uses it.
///
/// Say that it `has_hidden_fields` if some are left out. Those come back from a save as their defaults,
/// and scripts may not move the struct, which would lose them.
///
/// # Safety
/// `fields` points to `count` fields.
UndangleStatus undangle_describe(UndangleType type,
                                 const struct UndangleField *fields,
                                 size_t count,
                                 bool has_hidden_fields);

/// Has a type that has an accessor show as another does, which may be a list or an optional.
UndangleStatus undangle_describe_as(UndangleType type, UndangleType shown);

/// Returns the type of an `UndangleRef` to a `target`, or 0 if there is no such type.
UndangleType undangle_ref_type(UndangleType target);

/// Returns the type of a `char[capacity]` that holds text and a zero after it, or 0 if that is too long.
UndangleType undangle_chars_type(size_t capacity);

/// Returns the type of an array, or 0 if there is no such element or it is too long. Describe the
/// element first.
UndangleType undangle_array_type(UndangleType element, size_t length);

/// Returns the type of a list that can grow, for an accessor to reach; 0 if there is no such element.
UndangleType undangle_list_type(UndangleType element);

/// Returns the type of a value that may be nil, for an accessor to reach; 0 if there is no such content.
UndangleType undangle_optional_type(UndangleType content);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* UNDANGLE_H */

// Short ways to make arguments in C. The C++ header needs none.
#if !defined(__cplusplus) && !defined(UNDANGLE_HERE)

// This line, as an UndangleSite.
#define UNDANGLE_HERE ((UndangleSite){__FILE__, __LINE__})

// Stands for the world, as an owner, a holder or the source of an event.
#define UNDANGLE_THE_WORLD ((UndangleEntity){UNDANGLE_THE_WORLD_BITS})

// The first three fields of an UndangleTypeInfo, for the C type T.
#define UNDANGLE_LAYOUT(T) .name = #T, .size = sizeof(T), .alignment = _Alignof(T)

// A member of the struct T, as an UndangleField.
#define UNDANGLE_FIELD(T, member, type) {#member, (type), offsetof(T, member), sizeof(((T *)0)->member)}

// A variable or a compound literal, as an UndangleData.
#define UNDANGLE_DATA(type, ...) ((UndangleData){(type), (void *)&(__VA_ARGS__), sizeof(__VA_ARGS__)})

// No data.
#define UNDANGLE_NO_DATA ((UndangleData){0, NULL, 0})

// An UndangleTerm for the C type T.
#define UNDANGLE_TERM(usage, type, T) ((UndangleTerm){(type), (usage), sizeof(T)})

#endif
