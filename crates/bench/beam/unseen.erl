%% Five more programs, run as those of programs.erl are. Nothing is tuned on them: they are timed, and never profiled, so
%% that they show what tuning on the others is worth elsewhere.
-module(unseen).
-behaviour(gen_statem).
-export([main/1, callback_mode/0, init/1, handle_event/4]).

-type packet() :: {Kind :: 0..15, Flags :: 0..4095, Sequence :: non_neg_integer(), Payload :: binary()}.

-spec main([string()]) -> ok.
main([Name, _]) ->
    Work = work(Name),
    Checksum = erlang:phash2(Work()),
    garbage_collect(),
    {Micros, Result} = timer:tc(Work),
    Checksum = erlang:phash2(Result),
    io:format("~s ~w ~w~n", [Name, Checksum, Micros div 1000]).

-spec work(string()) -> fun(() -> term()).
work("eval") ->
    {ok, Tokens, _} = erl_scan:string(
        "Queens = fun Place(0) -> [[]]; Place(N) -> [[Q | Rest] || Rest <- Place(N - 1), Q <- lists:seq(1, 8) -- Rest,"
        " lists:all(fun({D, R}) -> abs(R - Q) =/= D end, lists:enumerate(Rest))] end, Queens(8)."),
    {ok, Expressions} = erl_parse:parse_exprs(Tokens),
    fun() -> [element(2, erl_eval:exprs(Expressions, #{})) || _ <- lists:seq(1, 8)] end;
work("packets") ->
    Packets = [{N rem 16, N rem 4096, N, binary:copy(<<N>>, N rem 150)} || N <- draws(5000, 1 bsl 30)],
    fun() -> lists:sum([length(unpack(<< <<(pack(P))/binary>> || P <- Packets >>)) || _ <- lists:seq(1, 100)]) end;
work("knapsack") ->
    Items = lists:zip(draws(250, 300), draws(250, 1001)),
    fun() -> array:to_list(lists:foldl(fun stow/2, array:new(8001, {default, 0}), Items)) end;
work("addresses") ->
    Visits = [{<<"https://shop.example/a/../item/", (integer_to_binary(N))/binary, "?q=caf%C3%A9&page=2#top">>, N}
              || N <- draws(20000, 1 bsl 30)],
    fun() ->
        [begin
             #{path := Path, query := Query} = uri_string:normalize(Address, [return_map]),
             {Path, uri_string:dissect_query(Query), calendar:system_time_to_rfc3339(Time, [{offset, "Z"}])}
         end || {Address, Time} <- Visits]
    end;
work("machines") ->
    Coins = draws(400, 50),
    fun() ->
        Customer = fun() ->
            {ok, Machine} = gen_statem:start_link(?MODULE, 0, []),
            [gen_statem:cast(Machine, {coin, Coin}) || Coin <- Coins],
            Sold = gen_statem:call(Machine, sold),
            ok = gen_statem:stop(Machine),
            exit({sold, Sold})
        end,
        Monitors = [element(2, spawn_monitor(Customer)) || _ <- lists:seq(1, 2000)],
        lists:sum([receive {'DOWN', Monitor, _, _, {sold, Sold}} -> Sold end || Monitor <- Monitors])
    end.

-spec draws(non_neg_integer(), pos_integer()) -> [pos_integer()].
draws(Count, Most) ->
    Draw = fun(_, State) -> rand:uniform_s(Most, State) end,
    element(1, lists:mapfoldl(Draw, rand:seed_s(exsss, Most), lists:seq(1, Count))).

-spec pack(packet()) -> binary().
pack({Kind, Flags, Sequence, Payload}) ->
    <<Kind:4, Flags:12, Sequence:32/little, (byte_size(Payload)):16, Payload/binary, (erlang:crc32(Payload)):32>>.

-spec unpack(binary()) -> [packet()].
unpack(<<Kind:4, Flags:12, Sequence:32/little, Size:16, Payload:Size/binary, Sum:32, Rest/binary>>) ->
    Sum = erlang:crc32(Payload),
    [{Kind, Flags, Sequence, Payload} | unpack(Rest)];
unpack(<<>>) ->
    [].

%% The best value for each capacity, with one more item to choose.
-spec stow({pos_integer(), pos_integer()}, array:array(integer())) -> array:array(integer()).
stow({Weight, Value}, Best) ->
    Better = fun(Room, Next) ->
        With = array:get(Room - Weight, Best) + Value,
        case With > array:get(Room, Best) of
            true -> array:set(Room, With, Next);
            false -> Next
        end
    end,
    lists:foldl(Better, Best, lists:seq(Weight, array:size(Best) - 1)).

-spec callback_mode() -> handle_event_function.
callback_mode() -> handle_event_function.

-spec init(integer()) -> {ok, {credit, 0}, integer()}.
init(Sold) -> {ok, {credit, 0}, Sold}.

-spec handle_event(gen_statem:event_type(), term(), {credit, integer()}, integer()) -> gen_statem:event_handler_result(term()).
handle_event(cast, {coin, Coin}, {credit, Credit}, Sold) when Credit + Coin >= 100 ->
    {next_state, {credit, Credit + Coin - 100}, Sold, [{next_event, internal, sell}]};
handle_event(cast, {coin, Coin}, {credit, Credit}, Sold) ->
    {next_state, {credit, Credit + Coin}, Sold};
handle_event(internal, sell, _, Sold) ->
    {keep_state, Sold + 1};
handle_event({call, From}, sold, _, Sold) ->
    {keep_state_and_data, [{reply, From, Sold}]}.
