//! The code that turns a value into a term.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use crate::model::{Case, Field, Form, Item};

pub(crate) fn impls(item: &Item<'_>) -> TokenStream {
    let (runtime, name) = (&item.runtime, &item.input.ident);
    let (generics, heap) = item.generics(item.brand(), "ToTerm");
    let (parameters, _, bounds) = generics.split_for_impl();
    let arguments = item.input.generics.split_for_impl().1;
    let arms = item.cases.iter().enumerate().map(|(index, case)| arm(item, index, case));
    let body = item.body(quote!(match self { #(#arms)* }));
    let built = quote!(#runtime::Result<#runtime::Term<#heap>>);
    quote! {
        #[automatically_derived]
        impl #parameters #runtime::ToTerm<#heap> for #name #arguments #bounds {
            #[inline]
            fn to_term(&self, __heap: &#runtime::Heap<#heap>) -> #built {
                #body
            }
        }

        #[automatically_derived]
        impl #parameters #runtime::IntoTerm<#heap> for #name #arguments #bounds {
            #[inline]
            fn into_term(self, __heap: &#runtime::Heap<#heap>) -> #built {
                #runtime::ToTerm::to_term(&self, __heap)
            }
        }
    }
}

fn arm(item: &Item<'_>, index: usize, case: &Case<'_>) -> TokenStream {
    let (runtime, pattern) = (&item.runtime, case.constructor());
    let variables = Vec::from_iter(case.fields.iter().map(|field| &field.variable));
    let terms = case.fields.iter().map(|field| term_of(item, field));
    let tag = case.tag.iter().map(|_| quote!(__tag));
    let find_tag = case
        .tag
        .as_ref()
        .map(|_| quote!(let __tag = #runtime::convert::Names::with(&__TAGS, |__names| __names.atom(__heap, #index))?;));
    let (keys, values) = (item.names(quote!(__KEYS), &case.keys()), case.variables_by_key());
    let map = quote!({
        #keys
        #runtime::Term::from(#runtime::convert::Names::with(&__KEYS, |__names| __names.map(__heap, [#(#values),*]))?)
    });
    let whole = match case.form {
        Form::Atom => quote!(::std::result::Result::Ok(__tag)),
        Form::Inner => quote!(::std::result::Result::Ok(#(#variables)*)),
        Form::Tuple => quote!(__heap.tuple(&[#(#tag,)* #(#variables),*])),
        Form::Map => quote!(::std::result::Result::Ok(#map)),
        Form::TaggedMap => quote!(__heap.tuple(&[__tag, #map])),
    };
    quote!(#pattern => { #find_tag #(let #variables = #terms?;)* #whole })
}

fn term_of(item: &Item<'_>, field: &Field<'_>) -> TokenStream {
    let (runtime, attributes, mut value) =
        (&item.runtime, &field.attributes, field.variable.clone());
    // A missing trait is then reported at the field.
    value.set_span(value.span().located_at(field.ty.span()));
    let plain = quote_spanned!(value.span()=> #runtime::ToTerm::to_term(#value, __heap));
    if let Some(module) = &attributes.with {
        quote!(#module::to_term(#value, __heap))
    } else if let Some(none) = &attributes.none {
        let names = item.names(quote!(__NONE), &[none]);
        quote!(({
            #names
            match #value {
                ::std::option::Option::Some(#value) => #plain,
                ::std::option::Option::None => #runtime::convert::Names::with(&__NONE, |__names| __names.atom(__heap, 0)),
            }
        }))
    } else if attributes.binary {
        quote!(__heap.binary(::std::convert::AsRef::<[u8]>::as_ref(#value)))
    } else {
        plain
    }
}
