//! A type as both derives see it: the term that each of its constructors stands for.

use heck::ToSnakeCase;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Fields, Generics, Lifetime, Member, Path, Result, Type};
use syn::{parse_quote, parse_quote_spanned};

use crate::attributes::Attributes;

/// The key of an Elixir struct's module.
const STRUCT_KEY: &str = "__struct__";

/// A type spelled with only these cannot contain the type that it is a field of. The runtime's own
/// names are not here, since a syntax tree may well have a `Term` or a `Binary`.
const FLAT: &str = "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize str \
                    String Option Vec Box HashMap BTreeMap";
/// The lifetime of these is a heap's.
const BRANDED: &str = "Term Integer Map Fun Record Reference External MatchCell";

pub(crate) struct Item<'a> {
    pub(crate) input: &'a DeriveInput,
    pub(crate) runtime: Path,
    pub(crate) is_enum: bool,
    pub(crate) cases: Vec<Case<'a>>,
}

/// A struct, or one variant.
pub(crate) struct Case<'a> {
    /// `Self` or `Self::Variant`.
    pub(crate) path: TokenStream,
    /// The atom of a record or variant, or the module of an Elixir struct.
    pub(crate) tag: Option<String>,
    pub(crate) form: Form,
    pub(crate) fields: Vec<Field<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// The tag alone.
    Atom,
    /// The one field alone.
    Inner,
    /// The tag, if there is one, and then the fields.
    Tuple,
    /// The fields, and under [`STRUCT_KEY`] the tag, if there is one.
    Map,
    /// The tag, and a map of the fields.
    TaggedMap,
}

pub(crate) struct Field<'a> {
    pub(crate) member: Member,
    /// A variable for its value.
    pub(crate) variable: Ident,
    /// Its key in a map, and its name in a path.
    pub(crate) name: String,
    pub(crate) ty: &'a Type,
    pub(crate) attributes: Attributes,
}

impl<'a> Item<'a> {
    pub(crate) fn parse(input: &'a DeriveInput) -> Result<Item<'a>> {
        let is_enum = matches!(input.data, Data::Enum(_));
        let forms: &[&str] = if is_enum { &[] } else { &["tuple", "record", "module"] };
        let attributes = Attributes::parse(&input.attrs, &[forms, &["crate"]])?;
        let refuse = |why| Err(Error::new_spanned(&input.ident, why));
        let cases = match &input.data {
            Data::Struct(data) => vec![Case::of_struct(&input.ident, &data.fields, &attributes)?],
            Data::Enum(data) if data.variants.is_empty() => {
                return refuse("it has no variant".into());
            }
            Data::Enum(data) => {
                data.variants.iter().map(Case::of_variant).collect::<Result<_>>()?
            }
            Data::Union(_) => return refuse("a union has no term".into()),
        };
        let runtime = attributes.runtime.unwrap_or_else(|| parse_quote!(::runtime));
        let item = Item { input, runtime, is_enum, cases };
        for mut names in item.cases.iter().map(Case::keys).chain([item.tags()]) {
            names.sort_unstable();
            if let Some(twice) = names.windows(2).find(|pair| pair[0] == pair[1]) {
                return refuse(format!("the atom `{}` stands for two things", twice[0]));
            }
        }
        Ok(item)
    }

    /// A case that has a tag finds it at its own position here.
    pub(crate) fn tags(&self) -> Vec<&str> {
        self.cases.iter().filter_map(|case| case.tag.as_deref()).collect()
    }

    /// Declares the thread's `Names` of these atoms.
    pub(crate) fn names(&self, name: TokenStream, atoms: &[&str]) -> TokenStream {
        let (runtime, len) = (&self.runtime, atoms.len());
        quote! {
            ::std::thread_local! {
                static #name: #runtime::convert::Names<#len> =
                    const { #runtime::convert::Names::new(&[#(#atoms),*]) };
            }
        }
    }

    /// A conversion's whole body: `body`, with the `__TAGS`, and a bound on depth if it may recurse.
    pub(crate) fn body(&self, body: TokenStream) -> TokenStream {
        let (runtime, tags) = (&self.runtime, self.tags());
        let names = (!tags.is_empty()).then(|| self.names(quote!(__TAGS), &tags));
        let level =
            self.may_recurse().then(|| quote!(let __level = #runtime::convert::Level::enter()?;));
        quote!(#names #level #body)
    }

    /// Whether a value might hold another of its type.
    pub(crate) fn may_recurse(&self) -> bool {
        // A circle through a parameter also passes through a type that names this one.
        let parameters = Vec::from_iter(self.input.generics.type_params().map(|it| &it.ident));
        let is_flat = |word: &String| {
            word.starts_with('\'')
                || FLAT.split(' ').any(|it| it == word)
                || parameters.iter().any(|&it| it == word)
        };
        !self.field_words().iter().all(is_flat)
    }

    /// Each parameter `T` for which a field has a `Box<T>`.
    pub(crate) fn boxed_parameters(&self) -> impl Iterator<Item = &'a Ident> {
        let (words, parameters) = (self.field_words(), self.input.generics.type_params());
        parameters
            .map(|it| &it.ident)
            .filter(move |&it| words.windows(2).any(|pair| pair[0] == "Box" && *it == pair[1]))
    }

    /// The identifiers and lifetimes in the types of all fields.
    fn field_words(&self) -> Vec<String> {
        let fields = self.cases.iter().flat_map(|case| &case.fields);
        fields.flat_map(|field| words(field.ty.to_token_stream())).collect()
    }

    /// The type's lifetime that is a heap's.
    pub(crate) fn brand(&self) -> Option<&'a Lifetime> {
        let words = self.field_words();
        self.input.generics.lifetimes().map(|it| &it.lifetime).find(|lifetime| {
            let follows_brand = |pair: &[String]| {
                pair[1] == lifetime.to_string() && BRANDED.split(' ').any(|it| it == pair[0])
            };
            lifetime.ident == "h" || words.windows(2).any(follows_brand)
        })
    }

    /// The parameters of an impl, in which each type has `bound`, and its heap's lifetime.
    pub(crate) fn generics(&self, heap: Option<&Lifetime>, bound: &str) -> (Generics, Lifetime) {
        let (mut generics, runtime) = (self.input.generics.clone(), &self.runtime);
        let heap = heap.cloned().unwrap_or_else(|| {
            generics.params.insert(0, parse_quote!('__h));
            parse_quote!('__h)
        });
        let bound = format_ident!("{bound}");
        for parameter in generics.type_params_mut() {
            let span = parameter.ident.span();
            parameter.bounds.push(parse_quote_spanned!(span=> #runtime::#bound<#heap>));
        }
        (generics, heap)
    }
}

fn words(tokens: TokenStream) -> Vec<String> {
    let (mut found, mut prefix) = (Vec::new(), "");
    for token in tokens {
        match &token {
            TokenTree::Group(group) => found.extend(words(group.stream())),
            TokenTree::Ident(word) => found.push(format!("{prefix}{word}")),
            _ => {}
        }
        prefix =
            if matches!(token, TokenTree::Punct(it) if it.as_char() == '\'') { "'" } else { "" };
    }
    found
}

fn snake_case(name: &Ident) -> String {
    name.unraw().to_string().to_snake_case()
}

impl<'a> Case<'a> {
    fn of_struct(name: &Ident, fields: &'a Fields, attributes: &Attributes) -> Result<Case<'a>> {
        let (form, tag) = match (&attributes.record, &attributes.module, fields) {
            (Some(tag), ..) => (Form::Tuple, Some(tag.clone().unwrap_or_else(|| snake_case(name)))),
            (_, Some(_), Fields::Unnamed(_)) => {
                return Err(Error::new_spanned(fields, "an Elixir struct's fields have names"));
            }
            (_, Some(module), _) => {
                let module = module.strip_prefix("Elixir.").unwrap_or(module);
                (Form::Map, Some(format!("Elixir.{module}")))
            }
            _ if attributes.tuple => (Form::Tuple, None),
            (.., Fields::Named(_)) => (Form::Map, None),
            _ => (if fields.len() == 1 { Form::Inner } else { Form::Tuple }, None),
        };
        Case::new(quote!(Self), tag, form, fields)
    }

    fn of_variant(variant: &'a syn::Variant) -> Result<Case<'a>> {
        let attributes = Attributes::parse(&variant.attrs, &[&["rename"], &["record"]])?;
        let form = match variant.fields {
            _ if attributes.record.is_some() => Form::Tuple,
            Fields::Unit => Form::Atom,
            Fields::Unnamed(_) => Form::Tuple,
            Fields::Named(_) => Form::TaggedMap,
        };
        let name = &variant.ident;
        let tag = attributes.rename.or(attributes.record.flatten());
        let tag = tag.unwrap_or_else(|| snake_case(name));
        Case::new(quote!(Self::#name), Some(tag), form, &variant.fields)
    }

    fn new(path: TokenStream, tag: Option<String>, form: Form, of: &'a Fields) -> Result<Self> {
        let allowed: &[&[&str]] = &[&["binary", "none", "with"], &["rename"], &["default"]];
        let allowed =
            if matches!(form, Form::Map | Form::TaggedMap) { allowed } else { &allowed[..1] };
        let mut fields = Vec::new();
        for (index, (field, member)) in of.iter().zip(of.members()).enumerate() {
            let mut attributes = Attributes::parse(&field.attrs, allowed)?;
            // Such a slice is read only from a binary.
            attributes.binary |= matches!(&field.ty, Type::Reference(it)
                if it.elem.to_token_stream().to_string() == "[u8]");
            let own = field.ident.as_ref().map_or(index.to_string(), |it| it.unraw().to_string());
            let (name, variable) = (attributes.rename.take(), format_ident!("__{index}"));
            fields.push(Field {
                member,
                variable,
                name: name.unwrap_or(own),
                ty: &field.ty,
                attributes,
            });
        }
        Ok(Case { path, tag, form, fields })
    }

    /// The keys of its map in Erlang's order, which makes them a shape.
    pub(crate) fn keys(&self) -> Vec<&str> {
        let module = (self.form == Form::Map && self.tag.is_some()).then_some(STRUCT_KEY);
        let mut keys = Vec::from_iter(self.fields.iter().map(|field| &*field.name).chain(module));
        keys.sort_unstable();
        keys
    }

    /// The variable for each of the [`keys`](Self::keys). The module's is `__tag`.
    pub(crate) fn variables_by_key(&self) -> Vec<Ident> {
        let variable = |key| match self.fields.iter().find(|field| field.name == key) {
            Some(field) => field.variable.clone(),
            None => format_ident!("__tag"),
        };
        self.keys().into_iter().map(variable).collect()
    }

    /// Its constructor or pattern, with each field as its variable.
    pub(crate) fn constructor(&self) -> TokenStream {
        let (path, members) = (&self.path, self.fields.iter().map(|field| &field.member));
        let variables = self.fields.iter().map(|field| &field.variable);
        quote!(#path { #(#members: #variables),* })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_with_no_one_term_is_refused_with_the_cause() {
        let long = format!("#[term(record = \"{}\")] struct A;", "a".repeat(256));
        for (source, message) in [
            ("union A { a: u8 }", "a union has no term"),
            ("enum A {}", "it has no variant"),
            ("enum A { Ab, #[term(rename = \"ab\")] C }", "the atom `ab` stands for two things"),
            (
                "struct A { a: u8, #[term(rename = \"a\")] b: u8 }",
                "the atom `a` stands for two things",
            ),
            ("#[term(tuple, record)] struct A;", "`record` cannot go with `tuple`"),
            ("#[term(tuple)] enum A { B }", "`tuple` is not one of `crate`"),
            ("struct A(#[term(default)] u8);", "`default` is not one of `binary`, `none`, `with`"),
            ("#[term(module = \"A\")] struct A(u8);", "an Elixir struct's fields have names"),
            (&long, "an atom has up to 255 characters"),
        ] {
            let input = syn::parse_str(source).unwrap();
            assert_eq!(Item::parse(&input).err().unwrap().to_string(), message);
        }
    }
}
