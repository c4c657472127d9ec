//! `#[derive(Query)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Field, GenericParam, Generics, Result, Type, parse_quote};

use crate::input::struct_fields;

/// The most terms that a tuple has.
const MAX_FIELDS: usize = 12;

pub(crate) fn implementation(input: &DeriveInput) -> Result<TokenStream> {
    let (ident, fields) = (&input.ident, struct_fields(input, "Query")?);
    if let Some(second) = input.generics.lifetimes().nth(1) {
        return Err(Error::new_spanned(
            second,
            "a query has one lifetime; give all fields the first",
        ));
    }
    if let Some(extra) = fields.iter().nth(MAX_FIELDS) {
        let message = "a query has at most 12 fields; move some into another, and nest that";
        return Err(Error::new_spanned(extra, message));
    }
    let mut generics = input.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::undangle::Component));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let (lent, lasting) =
        (borrowing_for(quote!('__item), &generics), borrowing_for(quote!('static), &generics));

    let (members, types) = (fields.members(), fields.iter().map(term).collect::<Result<Vec<_>>>()?);
    // So an error points at the field.
    let types = types
        .iter()
        .map(|ty| quote_spanned!(ty.span()=> <#ty as ::undangle::__derive::TermField>::Term));
    let variables: Vec<_> =
        (0..fields.len()).map(|position| format_ident!("field{position}")).collect();
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::undangle::Terms for #ident #arguments #bounds {
            type Item<'__item> = #ident #lent;
            type Fetch = ::undangle::__derive::Named<#ident #lasting>;
        }

        #[automatically_derived]
        impl #parameters ::undangle::__derive::TermStruct for #ident #arguments #bounds {
            type Fields = (#(#types,)*);
            type Struct<'__item> = #ident #lent;

            #[inline]
            fn from_items<'__item>(
                (#(#variables,)*): <Self::Fields as ::undangle::Terms>::Item<'__item>,
            ) -> Self::Struct<'__item> {
                #ident { #(#members: #variables,)* }
            }
        }
    })
}

/// The term whose item a field holds.
fn term(field: &Field) -> Result<Type> {
    if let Some(attribute) = field.attrs.iter().find(|it| it.path().is_ident("has")) {
        let component: Type = attribute.parse_args()?;
        return Ok(parse_quote!(::undangle::Has<#component>));
    }
    match &field.ty {
        Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == "Has") => {
            let message = "this term gives a `bool`; write the field as `#[has(T)] name: bool`";
            Err(Error::new_spanned(ty, message))
        }
        ty => Ok(ty.clone()),
    }
}

/// The struct's generic arguments, with this in place of its lifetime.
fn borrowing_for(lifetime: TokenStream, generics: &Generics) -> TokenStream {
    let arguments = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Lifetime(_) => lifetime.clone(),
        GenericParam::Type(syn::TypeParam { ident, .. })
        | GenericParam::Const(syn::ConstParam { ident, .. }) => quote!(#ident),
    });
    quote!(<#(#arguments),*>)
}
