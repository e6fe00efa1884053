%% The kinds of term, as src/bin/matrix/inputs.rs makes them. Term number Index of a kind differs
%% from every other, and each call makes a fresh copy of it, with no literal inside.
-module(matrix_inputs).
-export([term/2, list/2, pairs/2, map/2, range/2, shuffled/1]).
-export_type([kind/0]).

-type kind() :: small | big | float | atom | binary | prefixed | string | tuple | pid | reference
              | record.
-type index() :: non_neg_integer().

-record(address, {street, position}).
-record(customer, {name, address}).
-record(order, {status, customer, items}).

-define(PREFIX, "https://example.com/accounts/customers/profile/").
-define(POOL_BITS, 18).

-spec term(kind(), index()) -> term().
term(atom, Index) ->
    draw(atom, Index, fun(Place) -> list_to_atom("key_" ++ integer_to_list(scramble(Place, 30))) end);
term(pid, Index) ->
    draw(pid, Index, fun(_) -> erlang:yield(), spawn(fun() -> ok end) end);
term(reference, Index) ->
    binary_to_term(term_to_binary(draw(reference, Index, fun(_) -> make_ref() end)));
term(Kind, Index) ->
    of_number(Kind, scramble(Index, 30)).

-spec of_number(kind(), non_neg_integer()) -> term().
of_number(small, X) -> X;
of_number(big, X) -> (X bsl 70) + X;
of_number(float, X) -> X / 7;
of_number(binary, X) -> list_to_binary([$k, integer_to_list(X)]);
of_number(prefixed, X) -> list_to_binary([?PREFIX, integer_to_list(X)]);
of_number(string, X) -> "user_" ++ integer_to_list(X);
of_number(tuple, X) -> {user, X rem 100, X};
of_number(record, X) ->
    Address = #address{street = X rem 1000, position = X / 7},
    Customer = #customer{name = of_number(binary, X), address = Address},
    #order{status = X rem 16, customer = Customer, items = [X rem 7, X]}.

-spec list(kind(), [index()]) -> [term()].
list(Kind, Indices) -> [term(Kind, Index) || Index <- Indices].

-spec pairs(kind(), [index()]) -> [{term(), index()}].
pairs(Kind, Indices) -> [{term(Kind, Index), Index} || Index <- Indices].

-spec map(kind(), [index()]) -> #{term() => index()}.
map(Kind, Indices) -> maps:from_list(pairs(Kind, Indices)).

-spec range(index(), non_neg_integer()) -> [index()].
range(First, Count) -> lists:seq(First, First + Count - 1).

-spec shuffled(pos_integer()) -> [index()].
shuffled(Size) -> [Index * 7919 rem Size || Index <- lists:seq(1, Size)].

-spec scramble(index(), pos_integer()) -> non_neg_integer().
scramble(Index, Bits) ->
    Mask = (1 bsl Bits) - 1,
    Once = ((Index + 1) * 506952113) band Mask,
    ((Once bxor (Once bsr (Bits div 2))) * 374761393) band Mask.

%% Draws from a pool, which is filled on first use. Pids and references rise with their place in it.
-spec draw(kind(), index(), fun((index()) -> term())) -> term().
draw(Kind, Index, Make) ->
    case persistent_term:get(Kind, none) of
        none ->
            Made = [Make(Place) || Place <- range(0, 1 bsl ?POOL_BITS)],
            Pool = case Kind of atom -> Made; _ -> lists:sort(Made) end,
            persistent_term:put(Kind, list_to_tuple(Pool)),
            draw(Kind, Index, Make);
        Pool ->
            element(scramble(Index, ?POOL_BITS) + 1, Pool)
    end.
