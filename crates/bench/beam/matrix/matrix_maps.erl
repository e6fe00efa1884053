%% The group `maps`: maps with literal keys, and lookups in a map that grew a key at a time.
-module(matrix_maps).
-export([prepare/3]).

-import(matrix_inputs, [list/2, range/2]).

-define(MAPS, 1000).

-spec prepare(atom(), matrix_inputs:kind(), pos_integer()) -> matrix:pass().
prepare('shape-build', atom, Size) ->
    Values = list(small, range(0, ?MAPS)),
    fun() -> build(Size, Values) end;
prepare('shape-update', atom, Size) ->
    {Map, Values} = {build(Size, [[]]), list(small, range(0, ?MAPS))},
    fun() -> update(Values, Map) end;
%% BEAM's map has the same form however it was made.
prepare('lookup-grown', Kind, Size) ->
    matrix_terms:prepare('lookup-hit', Kind, Size).

-spec build(6 | 20, [term()]) -> map().
build(6, Values) -> six(Values, #{});
build(20, Values) -> twenty(Values, #{}).

-spec six([term()], map()) -> map().
six([], Map) -> Map;
six([V | Values], _) -> six(Values, #{a => V, b => V, c => V, d => V, e => V, f => V}).

-spec twenty([term()], map()) -> map().
twenty([], Map) -> Map;
twenty([V | Values], _) ->
    twenty(Values, #{a => V, b => V, c => V, d => V, e => V, f => V, g => V, h => V, i => V, j => V,
                     k => V, l => V, m => V, n => V, o => V, p => V, q => V, r => V, s => V, t => V}).

-spec update([term()], map()) -> map().
update([], Map) -> Map;
update([V | Values], Map) -> update(Values, Map#{b := V, e := V}).
