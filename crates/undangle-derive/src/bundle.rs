//! `#[derive(Bundle)]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Field, Generics, Result, parse_quote};

use crate::input::struct_fields;

pub(crate) fn implementation(input: &DeriveInput) -> Result<TokenStream> {
    let (ident, fields) = (&input.ident, struct_fields(input, "Bundle")?);
    if let Some(lifetime) = input.generics.lifetimes().next() {
        return Err(Error::new_spanned(
            lifetime,
            "a bundle owns its components, and cannot borrow",
        ));
    }
    let mut generics = input.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::undangle::Component));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();

    let members: Vec<_> = fields.members().collect();
    let variables: Vec<_> =
        (0..fields.len()).map(|position| format_ident!("field{position}")).collect();
    let adapters =
        fields.iter().map(|field| adapter(field, &generics)).collect::<Result<Vec<_>>>()?;
    let joined_type = adapters
        .iter()
        .rfold(quote!(()), |rest, first| quote!(::undangle::Joined<#first::Bundle, #rest>));
    let joined_variables =
        variables.iter().rfold(quote!(()), |rest, first| quote!(::undangle::Joined(#first, #rest)));
    let registration = generics.params.is_empty().then(|| {
        quote!(::undangle::__derive::inventory::submit! {
            ::undangle::__derive::LinkedBundle::of::<#ident>()
        })
    });

    Ok(quote! {
        const _: () = {
            #[allow(unused_imports)]
            use ::undangle::__derive::IsNoBundle as _;

            #registration

            // Here an error points at the field.
            #[allow(dead_code)]
            fn check_fields #parameters () #bounds {
                #(let _ = #adapters::from_bundle;)*
            }

            impl #parameters ::undangle::__derive::DerivedBundle for #ident #arguments #bounds {}

            #[automatically_derived]
            impl #parameters ::undangle::Bundle for #ident #arguments #bounds {
                type Flat = <#joined_type as ::undangle::Bundle>::Flat;

                #[inline]
                fn flatten(self) -> Self::Flat {
                    #(let #variables = #adapters::into_bundle(self.#members);)*
                    ::undangle::Bundle::flatten(#joined_variables)
                }

                #[inline]
                fn unflatten(flat: Self::Flat) -> Self {
                    let #joined_variables = <#joined_type as ::undangle::Bundle>::unflatten(flat);
                    Self { #(#members: #adapters::from_bundle(#variables),)* }
                }
            }
        };
    })
}

/// Names the implementation that makes a bundle of a field. The compiler says whether its type is one
/// already, which it cannot for a type with a generic parameter in it.
fn adapter(field: &Field, generics: &Generics) -> Result<TokenStream> {
    let ty = &field.ty;
    let is_nested = match field.attrs.iter().find(|attribute| attribute.path().is_ident("bundle")) {
        Some(attribute) => attribute.meta.require_path_only().map(|_| quote!(true))?,
        None if mentions_parameter(ty.to_token_stream(), generics) => quote!(false),
        None => quote!({ <::undangle::__derive::IsBundle<#ty>>::VALUE }),
    };
    Ok(quote_spanned!(ty.span()=> <#ty as ::undangle::__derive::Field<#is_nested>>))
}

fn mentions_parameter(tokens: TokenStream, generics: &Generics) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions_parameter(group.stream(), generics),
        TokenTree::Ident(name) => {
            generics.type_params().any(|it| it.ident == name)
                || generics.const_params().any(|it| it.ident == name)
        }
        _ => false,
    })
}
