%% Facts about the node, and the environments of applications.
-module(termheap_system).
-include("stand_ins.hrl").

'erlang:nodes'() -> [].
'erlang:nodes'(Kinds) ->
    Here = #{this => true, known => true, visible => false, hidden => false, connected => false},
    ?OR_BADARG(lists:usort([node() || Kind <- lists:flatten([Kinds]), true <- [map_get(Kind, Here)]]), [Kinds]).
'erlang:nodes'(Kinds, Wanted) ->
    Facts = #{connection_id => undefined, node_type => this},
    Info = ?OR_BADARG(#{Item => map_get(Item, Facts) || Item := true <- Wanted}, [Kinds, Wanted]),
    [{Node, Info} || Node <- nodes(Kinds)].
'erlang:is_alive'() -> false.
'erlang:ports'() -> [].
'os:type'() -> termheap:figure(os).

%% Stack traces always have this depth. Only `qlc` asks for another.
'erlang:system_flag'(backtrace_depth, Depth) when is_integer(Depth), Depth >= 0 -> 8;
'erlang:system_flag'(Flag, Value) -> error(notsup, [Flag, Value]).

'erlang:system_info'(Item) -> try info(Item) catch error:_ -> error(badarg, [Item]) end.

-spec info(term()) -> term().
info(machine) -> "BEAM";
info(otp_release) -> filename:basename(filename:dirname(release_file()));
info(version) -> lists:last(string:split(filename:basename(code:lib_dir(erts)), "-"));
info(system_architecture) -> termheap:figure(architecture);
info(os_type) -> termheap:figure(os);
info(endian) -> case <<1:16/native>> of <<1, 0>> -> little; _ -> big end;
info(Item) when Item =:= creation; Item =:= port_count -> 0;
info(Item) when Item =:= smp_support; Item =:= threads -> true;
info(time_offset) -> final;
info(time_warp_mode) -> no_time_warp;
info(start_time) -> 0;
info(ets_count) -> length(ets:all());
info({wordsize, Kind}) when Kind =:= internal; Kind =:= external -> info(wordsize);
info(schedulers_online) -> info(schedulers);
info(Item) when Item =:= logical_processors_online; Item =:= logical_processors_available -> info(logical_processors);
info(Item) when Item =:= min_heap_size; Item =:= max_heap_size; Item =:= fullsweep_after; Item =:= min_bin_vheap_size ->
    {Item, map_get(Item, termheap_process:defaults())};
info(Item) when Item =:= wordsize; Item =:= schedulers; Item =:= logical_processors; Item =:= atom_count;
                Item =:= process_count ->
    termheap:figure(Item).

%% The file releases/NN/OTP_VERSION of the newest release that is there.
-spec release_file() -> file:filename().
release_file() ->
    Files = [code:root_dir() ++ "/releases/" ++ integer_to_list(Release) ++ "/OTP_VERSION" || Release <- lists:seq(26, 29)],
    lists:last([File || File <- Files, {ok, _} <- [file:read_file(File)]]).

%% Each gives a total, and what has been added since it was last asked for.
'erlang:statistics'(wall_clock) -> since_last(wall_clock, erlang:monotonic_time(millisecond));
'erlang:statistics'(reductions) -> since_last(reductions, sum(reductions));
'erlang:statistics'(Item) -> error(notsup, [Item]).

-spec since_last(atom(), integer()) -> {integer(), integer()}.
since_last(Item, Total) ->
    Last = persistent_term:get({?MODULE, Item}, 0),
    persistent_term:put({?MODULE, Item}, max(Total, Last)),
    {max(Total, Last), max(Total - Last, 0)}.

-spec sum(atom()) -> non_neg_integer().
sum(Figure) -> lists:sum([try map_get(Figure, termheap_process:ask(Pid, sizes)) catch error:badarg -> 0 end || Pid <- processes()]).

'erlang:memory'() -> 'erlang:memory'([total, processes, processes_used, system, binary, ets]).
'erlang:memory'(Kinds) when is_list(Kinds) -> [{Kind, 'erlang:memory'(Kind)} || Kind <- Kinds];
'erlang:memory'(total) -> termheap:figure(memory);
'erlang:memory'(Kind) when Kind =:= processes; Kind =:= processes_used -> sum(memory);
'erlang:memory'(system) -> max(termheap:figure(memory) - sum(memory), 0);
'erlang:memory'(binary) -> sum(binary);
'erlang:memory'(ets) -> info(wordsize) * lists:sum([Words || Table <- ets:all(), Words <- [ets:info(Table, memory)], is_integer(Words)]);
'erlang:memory'(Kind) when Kind =:= atom; Kind =:= atom_used; Kind =:= code -> error(notsup, [Kind]);
'erlang:memory'(Kind) -> error(badarg, [Kind]).

%% No process belongs to an application.
'application:get_application'() -> undefined.
'application:get_application'(_) -> undefined.
'application:get_env'(_) -> undefined.
'application:get_env'(Application, Key) -> persistent_term:get({?MODULE, Application, Key}, undefined).
'application:get_env'(Application, Key, Default) ->
    case 'application:get_env'(Application, Key) of {ok, Value} -> Value; undefined -> Default end.
'application:get_all_env'() -> [].
'application:get_all_env'(Application) ->
    [{Key, Value} || {{?MODULE, Own, Key}, {ok, Value}} <- persistent_term:get(), Own =:= Application].
'application:set_env'(Config) -> 'application:set_env'(Config, []).
'application:set_env'(Config, _) ->
    _ = ['application:set_env'(Application, Key, Value) || {Application, Pairs} <- Config, {Key, Value} <- Pairs],
    ok.
'application:set_env'(Application, Key, Value) -> persistent_term:put({?MODULE, Application, Key}, {ok, Value}).
'application:set_env'(Application, Key, Value, _) -> 'application:set_env'(Application, Key, Value).
'application:unset_env'(Application, Key) -> persistent_term:erase({?MODULE, Application, Key}), ok.
'application:unset_env'(Application, Key, _) -> 'application:unset_env'(Application, Key).
