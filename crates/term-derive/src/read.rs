//! The code that reads a value from a term.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{WherePredicate, parse_quote};

use crate::model::{Case, Field, Form, Item};

pub(crate) fn impls(item: &Item<'_>) -> TokenStream {
    let (runtime, name) = (&item.runtime, &item.input.ident);
    // What the value borrows, it borrows from the heap.
    let first = item.input.generics.lifetimes().next().map(|it| &it.lifetime);
    let (mut generics, heap) = item.generics(first, "FromTerm");
    for other in item.input.generics.lifetimes().skip(1).map(|it| &it.lifetime) {
        let same: [WherePredicate; 2] = [parse_quote!(#other: #heap), parse_quote!(#heap: #other)];
        generics.make_where_clause().predicates.extend(same);
    }
    for boxed in item.boxed_parameters() {
        generics
            .make_where_clause()
            .predicates
            .push(parse_quote!(#boxed: #runtime::convert::Boxable));
    }
    let (parameters, _, bounds) = generics.split_for_impl();
    let (own_parameters, arguments, own_bounds) = item.input.generics.split_for_impl();
    let body = item.body(if item.is_enum { variants(item) } else { read(item, &item.cases[0]) });
    // Inlined into `from_term`, it loses all that serves the trail.
    let hint = |always| if always { quote!(#[inline(always)]) } else { quote!(#[inline]) };
    let inline = hint(!item.may_recurse());
    // As a Rust tuple is. For so little work, a result that comes back through memory costs more.
    let is_tuple = !item.is_enum && matches!(item.cases[0].form, Form::Tuple | Form::Inner);
    let inline_whole = hint(is_tuple && !item.may_recurse());
    quote! {
        #[automatically_derived]
        impl #own_parameters #runtime::convert::Boxable for #name #arguments #own_bounds {}

        #[automatically_derived]
        impl #parameters #runtime::FromTerm<#heap> for #name #arguments #bounds {
            #inline_whole
            fn from_term(__term: #runtime::Term<#heap>) -> #runtime::Result<Self> {
                #runtime::FromTerm::from_term_traced(__term, #runtime::convert::Trail::NONE)
            }

            #inline
            fn from_term_traced(
                __term: #runtime::Term<#heap>,
                __trail: #runtime::convert::Trail<'_>,
            ) -> #runtime::Result<Self> {
                #body
            }
        }
    }
}

fn refuse(item: &Item<'_>, expected: &str) -> TokenStream {
    let runtime = &item.runtime;
    quote!(return ::std::result::Result::Err(#runtime::Error::WrongType { expected: #expected }))
}

/// The case's term as a pattern in Erlang, for a message.
fn pattern(case: &Case<'_>) -> String {
    let tag = case.tag.as_deref().unwrap_or_default();
    match case.form {
        Form::Atom | Form::Inner => tag.to_owned(),
        Form::Tuple => {
            let parts = case.tag.as_deref().into_iter().chain(case.fields.iter().map(|_| "_"));
            format!("{{{}}}", Vec::from_iter(parts).join(", "))
        }
        Form::Map => match tag.strip_prefix("Elixir.") {
            Some(module) => format!("%{module}{{}}"),
            None => "a map".to_owned(),
        },
        Form::TaggedMap => format!("{{{tag}, #{{}}}}"),
    }
}

fn variants(item: &Item<'_>) -> TokenStream {
    let runtime = &item.runtime;
    let arms = item.cases.iter().enumerate().map(|(index, case)| {
        let read = read(item, case);
        quote!(::std::option::Option::Some(#index) => { #read })
    });
    let unknown = refuse(item, &Vec::from_iter(item.cases.iter().map(pattern)).join(" | "));
    quote! {
        let __elements = __term.as_tuple().unwrap_or_default();
        let __head = __elements.first().copied().unwrap_or(__term);
        match #runtime::convert::Names::with(&__TAGS, |__names| __names.position(__head)) {
            #(#arms)*
            _ => #unknown,
        }
    }
}

/// Reads `__term` as this case. A variant's tag has been checked.
fn read(item: &Item<'_>, case: &Case<'_>) -> TokenStream {
    let (runtime, wrong) = (&item.runtime, refuse(item, &pattern(case)));
    let some = quote!(::std::option::Option::Some);
    let variables = case.fields.iter().map(|field| &field.variable);
    let tag = case.tag.iter().map(|_| quote!(__tag));
    let (keys, values) = (item.names(quote!(__KEYS), &case.keys()), case.variables_by_key());
    let map = quote! {
        let #some(__map) = __term.as_map() else { #wrong };
        #keys
        let [#(#values),*] = #runtime::convert::Names::with(&__KEYS, |__names| __names.values(__map))?;
    };
    let split = match case.form {
        Form::Atom => quote!(if !__elements.is_empty() { #wrong }),
        Form::Inner => quote!(let #(#variables)* = __term;),
        Form::Tuple if item.is_enum => {
            quote!(let &[_, #(#variables),*] = __elements else { #wrong };)
        }
        Form::Tuple => {
            quote!(let #some([#(#tag,)* #(#variables),*]) = __term.as_array() else { #wrong };)
        }
        Form::Map => map,
        Form::TaggedMap => quote!(let &[_, __term] = __elements else { #wrong }; #map),
    };
    let check_tag = (!item.is_enum && case.tag.is_some()).then(|| {
        let is_it = quote!(#runtime::convert::Names::with(&__TAGS, |__names| __names.position(__tag)).is_some());
        if case.form == Form::Map {
            quote!(if !__tag.is_some_and(|__tag| #is_it) { #wrong })
        } else {
            quote!(if !#is_it { #wrong })
        }
    });
    let fields = case.fields.iter().map(|field| {
        let (variable, name, value) = (&field.variable, &field.name, value_of(item, field));
        let variant = case.tag.as_ref().filter(|_| item.is_enum);
        let step = variant.map_or(name.clone(), |variant| format!("{variant}.{name}"));
        let value = quote!(match #value {
            ::std::result::Result::Ok(__value) => __value,
            ::std::result::Result::Err(__error) => return ::std::result::Result::Err(
                __trail.failed(#runtime::convert::Step::Field(#step), #variable, __error),
            ),
        });
        let missing = match field.attributes.default {
            true => quote!(::std::default::Default::default()),
            false => refuse(item, &format!("a map with the key {name}")),
        };
        match case.form {
            Form::Map | Form::TaggedMap => quote!(let #variable = match #variable {
                #some(#variable) => #value,
                ::std::option::Option::None => #missing,
            };),
            Form::Inner => {
                let value = value_of(item, field);
                quote!(let #variable = #value?;)
            }
            _ => quote!(let #variable = #value;),
        }
    });
    let constructor = case.constructor();
    quote!(#split #check_tag #(#fields)* ::std::result::Result::Ok(#constructor))
}

fn value_of(item: &Item<'_>, field: &Field<'_>) -> TokenStream {
    let (runtime, Field { variable, ty, attributes, .. }) = (&item.runtime, field);
    let read = quote_spanned!(ty.span()=> <#ty as #runtime::FromTerm<'_>>::from_term_traced);
    match (&attributes.with, &attributes.none) {
        (Some(module), _) => quote!(#module::from_term(#variable)),
        (_, Some(none)) => quote!((match #variable.as_atom() {
            ::std::option::Option::Some(#none) => ::std::result::Result::Ok(::std::option::Option::None),
            _ => #read(#variable, __trail),
        })),
        _ => quote!(#read(#variable, __trail)),
    }
}
