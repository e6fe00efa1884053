%% A server that lives as long as the service. It keeps the newest values in a table and a map, and drops the oldest.
-module(soak_store).
-behaviour(gen_server).
-export([start_link/0, init/1, handle_call/3, handle_cast/2, handle_info/2]).

-define(KEPT, 2000).

start_link() -> gen_server:start_link({local, ?MODULE}, ?MODULE, [], []).

init([]) ->
    ets:new(soak_values, [named_table]),
    ets:new(soak_events, [named_table, public, ordered_set]),
    ets:new(soak_tags, [named_table, public, bag]),
    {ok, {#{}, queue:new()}}.

handle_call({put, Key, Value}, _, {Sums, Order}) ->
    true = ets:insert_new(soak_values, {Key, Value}),
    {reply, ok, evict(Sums#{Key => erlang:phash2(Value)}, queue:in(Key, Order))};
handle_call({apply, Fun}, _, State) ->
    {reply, Fun(), State}.

handle_cast({watch, Pid}, State) ->
    monitor(process, Pid),
    {noreply, State}.

handle_info({'DOWN', _, process, _, _}, State) ->
    {noreply, State};
handle_info({'ETS-TRANSFER', Table, _, Rows}, State) ->
    Rows = ets:info(Table, size),
    ets:delete(Table),
    {noreply, State}.

evict(Sums, Order) when map_size(Sums) =< ?KEPT ->
    {Sums, Order};
evict(Sums, Order) ->
    {{value, Key}, Rest} = queue:out(Order),
    [{Key, Value}] = ets:take(soak_values, Key),
    {Sum, Others} = maps:take(Key, Sums),
    Sum = erlang:phash2(Value),
    {Others, Rest}.
