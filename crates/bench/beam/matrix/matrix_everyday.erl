%% The group `everyday`: common operations at sizes between those of `terms`.
-module(matrix_everyday).
-export([prepare/3]).

-spec prepare(atom(), matrix_inputs:kind(), pos_integer()) -> matrix:pass().
prepare('make-map', atom, 6) ->
    V = matrix_inputs:term(small, 0),
    fun() -> #{id => V, name => V, status => V, count => V, owner => V, updated => V} end;
prepare('round-trip', Kind, 1) ->
    Term = matrix_inputs:term(Kind, 0),
    fun() -> binary_to_term(term_to_binary(Term)) end;
prepare(Operation, Kind, Size) ->
    matrix_terms:prepare(Operation, Kind, Size).
