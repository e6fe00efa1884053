%% Spawning, and the flags and figures of a process.
-module(termheap_process).
-include("stand_ins.hrl").

-define(UNCHANGED, {false, false, false}).
-define(IS_MFA(M, F, A), is_atom(M), is_atom(F), length(A) >= 0).

'erlang:spawn'(Fun) when is_function(Fun) -> termheap:spawn(Fun, false, false, ?UNCHANGED, #{});
'erlang:spawn'(Fun) -> error(badarg, [Fun]).
'erlang:spawn'(M, F, A) -> ?OR_BADARG(start(M, F, A, []), [M, F, A]).
'erlang:spawn_link'(Fun) when is_function(Fun, 0) -> termheap:spawn(Fun, [], false, ?UNCHANGED, #{});
'erlang:spawn_link'(Fun) -> error(badarg, [Fun]).
'erlang:spawn_link'(M, F, A) -> ?OR_BADARG(start(M, F, A, [link]), [M, F, A]).
'erlang:spawn_monitor'(Fun) when is_function(Fun, 0) -> termheap:spawn(Fun, false, [], ?UNCHANGED, #{});
'erlang:spawn_monitor'(Fun) -> error(badarg, [Fun]).
'erlang:spawn_monitor'(M, F, A) -> ?OR_BADARG(start(M, F, A, [monitor]), [M, F, A]).

'erlang:spawn_opt'(Fun, Options) when is_function(Fun) -> ?OR_BADARG(start(Fun, Options, false, false, #{}), [Fun, Options]);
'erlang:spawn_opt'(Fun, Options) -> error(badarg, [Fun, Options]).
'erlang:spawn_opt'(M, F, A, Options) -> ?OR_BADARG(start(M, F, A, Options), [M, F, A, Options]).

%% The child waits until the reply is there, which comes before any signal of its own.
'erts_internal:spawn_request'(M, F, A, Options) when ?IS_MFA(M, F, A), length(Options) >= 0 ->
    {Tag, Replies, Others} = lists:foldl(fun request_option/2, {spawn_reply, yes, []}, Options),
    Go = make_ref(),
    Fun = fun() -> receive Go -> apply(M, F, A) end end,
    {Request, Outcome, Result} = try start(Fun, lists:reverse(Others), false, false, #{initial_call => {M, F, length(A)}}) of
        {Pid, Monitor} -> {Monitor, ok, Pid};
        Pid -> {make_ref(), ok, Pid}
    catch
        error:_ -> {make_ref(), error, badopt}
    end,
    _ = [self() ! {Tag, Request, Outcome, Result} || lists:member(Replies, [yes, map_get(Outcome, #{ok => success_only, error => error_only})])],
    _ = [Result ! Go || Outcome =:= ok],
    Request;
'erts_internal:spawn_request'(_, _, _, _) -> badarg.
'erlang:spawn_request_abandon'(Request) when is_reference(Request) -> false;
'erlang:spawn_request_abandon'(Request) -> error(badarg, [Request]).

-spec request_option(term(), Sum) -> Sum when Sum :: {term(), atom(), list()}.
request_option({reply_tag, Tag}, {_, Replies, Others}) -> {Tag, Replies, Others};
request_option({reply, Replies}, {Tag, _, Others}) when Replies =:= yes; Replies =:= no; Replies =:= error_only;
                                                        Replies =:= success_only -> {Tag, Replies, Others};
request_option(Other, {Tag, Replies, Others}) -> {Tag, Replies, [Other | Others]}.

'erts_internal:processes_next'(0) -> {1, processes()};
'erts_internal:processes_next'(1) -> none;
'erts_internal:processes_next'(Place) -> error(badarg, [Place]).

-spec start(module(), atom(), list(), list()) -> pid() | {pid(), reference()}.
start(M, F, A, Options) when ?IS_MFA(M, F, A) ->
    start(fun() -> apply(M, F, A) end, Options, false, false, #{initial_call => {M, F, length(A)}}).

-spec start(fun(), list(), list() | false, list() | false, map()) -> pid() | {pid(), reference()}.
start(Fun, [], Link, Monitor, Notes) -> termheap:spawn(Fun, Link, Monitor, settings(Notes), Notes);
start(Fun, [link | Rest], _, Monitor, Notes) -> start(Fun, Rest, [], Monitor, Notes);
start(Fun, [{link, Link} | Rest], _, Monitor, Notes) when is_list(Link) -> start(Fun, Rest, Link, Monitor, Notes);
start(Fun, [monitor | Rest], Link, _, Notes) -> start(Fun, Rest, Link, [], Notes);
start(Fun, [{monitor, Monitor} | Rest], Link, _, Notes) when is_list(Monitor) -> start(Fun, Rest, Link, Monitor, Notes);
start(Fun, [{Flag, Value} | Rest], Link, Monitor, Notes) when Flag =/= sensitive, Flag =/= save_calls, Flag =/= error_handler ->
    start(Fun, Rest, Link, Monitor, Notes#{Flag => checked(Flag, Value)}).

%% Only the three that settings/1 reads have an effect.
-spec defaults() -> map().
defaults() ->
    #{min_heap_size => 233, min_bin_vheap_size => 46422, fullsweep_after => 65535, priority => normal,
      max_heap_size => #{size => 0, kill => true, error_logger => true, include_shared_binaries => false},
      message_queue_data => on_heap, sensitive => false, async_dist => false, save_calls => 0,
      error_handler => error_handler, initial_call => {erlang, apply, 2}}.

-spec checked(atom(), term()) -> term().
checked(max_heap_size, Size) when is_integer(Size) -> checked(max_heap_size, #{size => Size});
checked(max_heap_size, #{size := Size} = Limit) when is_integer(Size), Size =:= 0 orelse Size >= 233 ->
    [] = [Name || Name <- maps:keys(Limit), Name =/= size, not is_boolean(map_get(Name, Limit))],
    maps:merge(map_get(max_heap_size, defaults()), Limit);
checked(error_handler, error_handler) -> error_handler;
checked(priority, Level) when Level =:= low; Level =:= normal; Level =:= high; Level =:= max -> Level;
checked(message_queue_data, Place) when Place =:= on_heap; Place =:= off_heap -> Place;
checked(Flag, Value) when is_boolean(Value), is_boolean(map_get(Flag, #{sensitive => false, async_dist => false})) -> Value;
checked(Flag, Value) when is_integer(Value), Value >= 0 -> true = is_integer(map_get(Flag, defaults())), Value.

-spec settings(map()) -> {Setting, Setting, Setting} when Setting :: non_neg_integer() | false.
settings(Notes) ->
    {case Notes of #{min_heap_size := Words} -> Words; _ -> false end,
     case Notes of #{max_heap_size := #{size := Size, kill := true}} -> Size; #{max_heap_size := _} -> 0; _ -> false end,
     case Notes of #{fullsweep_after := Count} -> Count; _ -> false end}.

'erlang:process_flag'(trap_exit, Trap) when is_boolean(Trap) -> termheap:trap_exits(Trap);
'erlang:process_flag'(error_handler, Module) when is_atom(Module), Module =/= error_handler -> error(notsup, [error_handler, Module]);
'erlang:process_flag'(Flag, Value) ->
    Change = #{Flag => ?OR_BADARG(checked(Flag, Value), [Flag, Value])},
    Old = note(self(), Flag),
    termheap:set_notes(maps:merge(termheap:notes(self()), Change)),
    _ = settings(Change) =:= ?UNCHANGED orelse ask(self(), settings(Change)),
    Old.

-spec note(pid(), atom()) -> term().
note(Pid, Name) -> map_get(Name, maps:merge(defaults(), termheap:notes(Pid))).

%% It fails with badarg if the process is not alive.
-spec ask(pid(), term()) -> term().
ask(Pid, Question) ->
    Request = termheap:ask(Pid, Question),
    receive
        {Request, undefined} -> error(badarg);
        {Request, Answer} -> Answer
    end.

'erlang:garbage_collect'() -> ask(self(), collect).
'erlang:garbage_collect'(Pid) -> 'erlang:garbage_collect'(Pid, []).
'erlang:garbage_collect'(Pid, Options) when is_pid(Pid), length(Options) >= 0 ->
    Collect = fun() -> try ask(Pid, collect) catch error:badarg -> false end end,
    Caller = self(),
    ?OR_BADARG([true = Name =:= async orelse Name =:= type || Option <- Options, Name <- [element(1, Option)]], [Pid, Options]),
    case lists:keyfind(async, 1, Options) of
        false -> Collect();
        {async, Id} -> spawn(fun() -> Caller ! {garbage_collect, Id, Collect()} end), async
    end;
'erlang:garbage_collect'(Pid, Options) -> error(badarg, [Pid, Options]).

'erlang:hibernate'(M, F, A) when ?IS_MFA(M, F, A) -> termheap:hibernate(fun() -> apply(M, F, A) end);
'erlang:hibernate'(M, F, A) -> error(badarg, [M, F, A]).
'erlang:hibernate'() -> ask(self(), hibernate), termheap:await_message().

'erlang:get_keys'() -> [Key || {Key, _} <- get()].
'erlang:get_keys'(Value) -> [Key || {Key, Own} <- get(), Own =:= Value].

'erlang:process_info'(Pid) ->
    Items = [current_function, initial_call, status, message_queue_len, links, dictionary, trap_exit, error_handler,
             priority, group_leader, total_heap_size, heap_size, stack_size, reductions, garbage_collection, suspending],
    case 'erlang:process_info'(Pid, [registered_name | Items]) of
        [{registered_name, []} | Rest] -> Rest;
        Info -> Info
    end.
'erlang:process_info'(Pid, Items) when is_pid(Pid), is_list(Items) ->
    case ?OR_BADARG([Item || Item <- Items, not is_known(Item)], [Pid, Items]) of
        [] -> try is_process_alive(Pid) andalso [{Item, info(Pid, Item)} || Item <- Items] of
                  false -> undefined;
                  Info -> Info
              catch
                  error:badarg -> undefined
              end;
        _ -> error(notsup, [Pid, Items])
    end;
'erlang:process_info'(Pid, Item) when is_pid(Pid) ->
    case 'erlang:process_info'(Pid, [Item]) of
        [{registered_name, []}] -> [];
        [Info] -> Info;
        undefined -> undefined
    end;
'erlang:process_info'(Pid, Item) -> error(badarg, [Pid, Item]).

%% Whether we have an item of OTP's. It fails for any other.
-spec is_known(term()) -> boolean().
is_known({dictionary, _}) -> true;
is_known(Item) ->
    map_get(Item, #{
        async_dist => true, current_function => true, current_location => true, current_stacktrace => true,
        dictionary => true, error_handler => true, fullsweep_after => true, garbage_collection => true,
        group_leader => true, heap_size => true, initial_call => true, label => true, links => true,
        max_heap_size => true, memory => true, message_queue_data => true, message_queue_len => true, messages => true,
        min_bin_vheap_size => true, min_heap_size => true, monitored_by => true, monitors => true, parent => true,
        priority => true, reductions => true, registered_name => true, sequential_trace_token => true,
        stack_size => true, status => true, suspending => true, total_heap_size => true, trace => true, trap_exit => true,
        backtrace => false, binary => false, catchlevel => false, garbage_collection_info => false,
        last_calls => false, priority_messages => false}).

%% It fails with badarg if the process is not alive.
-spec info(pid(), term()) -> term().
info(Pid, dictionary) when Pid =:= self() -> get();
info(Pid, {dictionary, Key}) when Pid =:= self() -> get(Key);
info(Pid, {dictionary, Key}) -> hd([Value || {Own, Value} <- ask(Pid, dictionary), Own =:= Key] ++ [undefined]);
info(Pid, label) -> info(Pid, {dictionary, '$process_label'});
info(Pid, Item) when Item =:= dictionary; Item =:= messages -> ask(Pid, Item);
info(Pid, Item) when Item =:= heap_size; Item =:= total_heap_size; Item =:= stack_size; Item =:= memory; Item =:= reductions ->
    map_get(Item, ask(Pid, sizes));
info(Pid, garbage_collection) ->
    [{Name, note(Pid, Name)} || Name <- [max_heap_size, min_bin_vheap_size, min_heap_size, fullsweep_after]]
        ++ [{minor_gcs, map_get(minor_gcs, ask(Pid, sizes))}];
info(Pid, current_stacktrace) ->
    Frames = [Frame || {Function, Location} <- ask(Pid, calls), {_, _, _, _} = Frame <- [termheap:frame(Function, Location)]],
    [Frame || {Module, Name, _, _} = Frame <- Frames, {Module, Name} =/= {erlang, process_info}];
info(Pid, current_location) ->
    %% Asking for its calls wakes it.
    Status = info(Pid, status),
    case info(Pid, current_stacktrace) of
        [Frame | _] -> Frame;
        [] when Status =:= waiting -> {erlang, hibernate, 3, []};
        [] -> undefined
    end;
info(Pid, current_function) ->
    case info(Pid, current_location) of {M, F, A, _} -> {M, F, A}; undefined -> undefined end;
info(Pid, status) when Pid =:= self() -> running;
info(Pid, status) -> case termheap:fact(Pid, is_waiting) of true -> waiting; false -> runnable end;
info(Pid, monitors) -> [{process, Other} || Other <- termheap:fact(Pid, monitors)];
info(_, Item) when Item =:= suspending; Item =:= sequential_trace_token -> [];
info(_, trace) -> 0;
info(Pid, Item) -> case is_map_key(Item, defaults()) of true -> note(Pid, Item); false -> termheap:fact(Pid, Item) end.
