%% The rarer functions on terms: identifiers as text, funs, and the start of a string as a number.
-module(termheap_terms).
-include("stand_ins.hrl").

'erlang:pid_to_list'(Pid) -> text(is_pid(Pid), Pid).
'erlang:port_to_list'(Port) -> text(is_port(Port), Port).
'erlang:ref_to_list'(Reference) -> text(is_reference(Reference), Reference).
'erlang:fun_to_list'(Fun) -> text(is_function(Fun), Fun).
'erts_internal:term_to_string'(Term, undefined) -> termheap:text(Term);
'erts_internal:term_to_string'(Term, Most) -> lists:sublist(termheap:text(Term), Most).

-spec text(boolean(), term()) -> string().
text(true, Term) -> termheap:text(Term);
text(false, Term) -> error(badarg, [Term]).

'erlang:list_to_pid'(Text) ->
    ?OR_BADARG(begin "<0." ++ Rest = Text, [Number, 0] = numbers(Rest), termheap:identifier(pid, Number) end, [Text]).
'erlang:list_to_port'(Text) ->
    ?OR_BADARG(begin "#Port<0." ++ Rest = Text, [Number] = numbers(Rest), termheap:identifier(port, Number) end, [Text]).
'erlang:list_to_ref'(Text) ->
    ?OR_BADARG(begin
        "#Ref<0.0." ++ Rest = Text,
        [High, Low] = numbers(Rest),
        termheap:identifier(reference, High bsl 32 bor Low)
    end, [Text]).

-spec numbers(string()) -> [integer()].
numbers(Text) ->
    case digits(Text, 10, []) of
        {Digits, ">"} -> [list_to_integer(Digits)];
        {Digits, "." ++ Rest} -> [list_to_integer(Digits) | numbers(Rest)]
    end.

-spec digits(term(), 2..36, string()) -> {string(), term()}.
digits([Char | Rest], Base, Taken) when is_integer(Char), Char >= $0, Char =< $9, Char - $0 < Base;
                                        is_integer(Char), Char bor 32 >= $a, (Char bor 32) - $a < Base - 10 ->
    digits(Rest, Base, [Char | Taken]);
digits(Rest, _, Taken) -> {lists:reverse(Taken, []), Rest}.

-spec signed(term(), 2..36) -> {string(), term()}.
signed([Sign | Text], Base) when Sign =:= $+; Sign =:= $- ->
    case digits(Text, Base, []) of {[], _} -> {[], [Sign | Text]}; {Digits, Rest} -> {[Sign | Digits], Rest} end;
signed(Text, Base) -> digits(Text, Base, []).

'erts_internal:list_to_integer'(Text, _) when not is_list(Text) -> not_a_list;
'erts_internal:list_to_integer'(Text, Base) ->
    case signed(Text, Base) of {[], _} -> no_integer; {Digits, Rest} -> {list_to_integer(Digits, Base), Rest} end.

'string:list_to_float'(Text) when not is_list(Text) -> {error, not_a_list};
'string:list_to_float'(Text) ->
    try
        {[_ | _] = Whole, [Point | More]} = signed(Text, 10),
        true = Point =:= $. orelse Point =:= $,,
        {[_ | _] = Fraction, Tail} = digits(More, 10, []),
        {Exponent, Rest} = exponent(Tail),
        {list_to_float(Whole ++ "." ++ Fraction ++ Exponent), Rest}
    catch
        error:_ -> {error, no_float}
    end.

-spec exponent(term()) -> {string(), term()}.
exponent([E | Text] = All) when E =:= $e; E =:= $E ->
    case signed(Text, 10) of {[], _} -> {[], All}; {Digits, Rest} -> {[$e | Digits], Rest} end;
exponent(Text) -> {[], Text}.

'erlang:fun_info_mfa'(Fun) -> {Module, Name, Arity, _, _} = termheap:fun_parts(Fun), {Module, Name, Arity}.
'erlang:fun_info'(Fun, Item) ->
    {Module, Name, Arity, Captured, Origin} = termheap:fun_parts(Fun),
    {Type, {Index, Uniq, OldIndex, OldUniq}} = case Origin of
        false -> {external, {undefined, undefined, undefined, undefined}};
        _ -> {local, Origin}
    end,
    Info = #{module => Module, name => Name, arity => Arity, env => Captured, type => Type, pid => undefined,
             new_index => Index, new_uniq => Uniq, index => OldIndex, uniq => OldUniq},
    {Item, ?OR_BADARG(map_get(Item, Info), [Fun, Item])}.

'erlang:term_to_iovec'(Term) -> [term_to_binary(Term)].
'erlang:term_to_iovec'(Term, Options) -> [term_to_binary(Term, Options)].
'erlang:external_size'(Term) -> byte_size(term_to_binary(Term)).
'erlang:external_size'(Term, Options) ->
    ?OR_BADARG(byte_size(term_to_binary(Term, Options ++ [{compressed, 0}])), [Term, Options]).

'erlang:display_string'(stdout, Text) -> termheap:write(false, unicode:characters_to_binary(Text)), true;
'erlang:display_string'(stderr, Text) -> termheap:write(true, unicode:characters_to_binary(Text)), true.
