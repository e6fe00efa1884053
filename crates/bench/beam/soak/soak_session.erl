%% A supervised server with a registered name, which lives for one request. It is restarted if it crashes.
-module(soak_session).
-behaviour(gen_server).
-export([start_link/2, init/1, handle_call/3, handle_cast/2]).

start_link(Name, Client) -> gen_server:start_link({local, Name}, ?MODULE, Client, []).

init(Client) ->
    %% Both end with the process.
    erlang:send_after(3600000, self(), expired),
    Table = ets:new(basket, [private]),
    Client ! {started, self()},
    {ok, Table}.

handle_call({add, Amount}, _, Table) ->
    {reply, ets:update_counter(Table, total, Amount, {total, 0}), Table, hibernate};
handle_call({divide, By}, _, Table) ->
    {reply, ets:lookup_element(Table, total, 2) div By, Table};
%% The caller gives up on this one, and the next sends the answer that it no longer waits for.
handle_call(hold, From, Table) ->
    put(held, From),
    {noreply, Table};
handle_call(release, _, Table) ->
    {reply, gen_server:reply(erase(held), late), Table}.

handle_cast(stop, Table) -> {stop, normal, Table}.
