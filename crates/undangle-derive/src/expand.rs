//! The code that the derive writes. It is all safe; the logic is in `undangle::__derive`.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::{Member, parse_quote};

use crate::input::{Body, Record, Type};

pub(crate) fn implementation(ty: &Type<'_>) -> TokenStream {
    let Type { ident, name, is_transient, body, .. } = ty;
    let mut generics = ty.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::undangle::Reflect));
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();

    let (shape, methods) = match body {
        Body::Struct(record) => {
            (struct_shape(record), with_parts(struct_methods(record), std::slice::from_ref(record)))
        }
        Body::Enum(variants) => {
            (enum_shape(name, variants), with_parts(enum_methods(variants), variants))
        }
        Body::Transparent(field, ty) => (TokenStream::new(), transparent_methods(field, ty)),
    };
    let registration = generics.params.is_empty().then(|| {
        quote!(::undangle::__derive::inventory::submit! {
            ::undangle::__derive::Linked::new::<#ident>(#name, #is_transient, || {
                let probe = &::undangle::__derive::Probe::<#ident>::NEW;
                (probe.codec(), probe.cloner())
            })
        })
    });

    quote! {
        const _: () = {
            use ::core::option::Option::{self, None, Some};
            #[allow(unused_imports)]
            use ::undangle::__derive::{HasDefault as _, HasSerde as _, HasClone as _, LacksClone as _, LacksDefault as _, LacksSerde as _};

            #shape
            #registration

            #[automatically_derived]
            impl #impl_generics ::undangle::Reflect for #ident #type_generics #where_clause {
                #methods
            }
        };
    }
}

fn with_parts(methods: TokenStream, records: &[Record]) -> TokenStream {
    let arms = |lend| TokenStream::from_iter(records.iter().map(|record| part_arms(record, &lend)));
    let (shared, mutable) = (arms(quote!(lend)), arms(quote!(lend_mut)));
    quote! {
        ::undangle::__derive::__reflect_set!();
        #methods

        #[inline]
        fn part(&self, position: usize) -> Option<&dyn ::undangle::Reflect> {
            match (self, position) { #shared _ => None }
        }

        #[inline]
        fn part_mut(&mut self, position: usize) -> Option<&mut dyn ::undangle::Reflect> {
            match (self, position) { #mutable _ => None }
        }
    }
}

fn transparent_methods(field: &Member, ty: &syn::Type) -> TokenStream {
    let default_value = default_value();
    quote! {
        ::undangle::__derive::__reflect_through!(
            ::undangle::__derive::lending(|it: &Self| &it.#field),
            ::undangle::__derive::lending_mut(|it: &mut Self| &mut it.#field)
        );

        fn from_value(value: ::undangle::reflect::Value) -> ::undangle::Result<Self> {
            ::undangle::Reflect::from_value(value).map(|content| Self { #field: content })
        }

        fn blank() -> Option<Self> {
            #default_value.or_else(|| Some(Self { #field: ::undangle::Reflect::blank()? }))
        }

        fn schema_kind() -> ::undangle::reflect::Kind {
            ::undangle::reflect::Kind::Transparent(::undangle::reflect::Schema::of::<#ty>())
        }
    }
}

fn fields(record: &Record) -> TokenStream {
    let (owner, names, len) = (&record.name, record.field_names(), record.shown.len());
    let shown = match names.is_empty() {
        true => quote!(::undangle::reflect::Fields::positional(#owner, #len)),
        false => quote!(::undangle::reflect::Fields::named(#owner, &[#(#names),*])),
    };
    let has_hidden = !record.skipped.is_empty();
    quote!(#shown.with_hidden(#has_hidden))
}

/// The type of each field that is shown, as the trait through which the field is used.
fn field_types(record: &Record) -> Vec<TokenStream> {
    record.types.iter().map(|ty| quote!(<#ty as ::undangle::__derive::FieldType>)).collect()
}

fn field_schemas(record: &Record) -> TokenStream {
    let types = field_types(record);
    quote!(::std::vec![#(#types::schema()),*])
}

fn struct_shape(record: &Record) -> TokenStream {
    let fields = fields(record);
    quote!(static __SHAPE: ::undangle::reflect::Fields = #fields;)
}

fn enum_shape(name: &str, variants: &[Record]) -> TokenStream {
    let variants = variants.iter().map(fields);
    quote! {
        static __SHAPE: ::undangle::reflect::Enum =
            ::undangle::reflect::Enum::new(#name, &[#(#variants),*]);
    }
}

/// The arms that lend a record's fields by their positions, with this function of `FieldType`.
fn part_arms(record: &Record, lend: &TokenStream) -> TokenStream {
    let (path, members, positions) = (&record.path, &record.shown, 0..record.shown.len());
    let types = field_types(record);
    quote!(#((#path { #members: field, .. }, #positions) => Some(#types::#lend(field)),)*)
}

/// Builds the record from a `given` that is in scope.
fn construction(record: &Record) -> TokenStream {
    let Record { path, shown, skipped, .. } = record;
    let (positions, types) = (0..shown.len(), field_types(record));
    quote!(#path {
        #(#shown: #types::given(&mut given, #positions)?,)*
        #(#skipped: ::core::default::Default::default(),)*
    })
}

fn default_value() -> TokenStream {
    quote!((&::undangle::__derive::Probe::<Self>::NEW).default_value())
}

fn struct_methods(record: &Record) -> TokenStream {
    let (construction, default_value) = (construction(record), default_value());
    let Record { path, shown, skipped, .. } = record;
    let names: Vec<_> =
        record.field_names().iter().map(|name| Literal::byte_string(name.as_bytes())).collect();
    let named = &shown[..names.len()];
    let (schemas, types) = (field_schemas(record), field_types(record));
    quote! {
        #[inline]
        fn try_view_field(&self, name: &[u8]) -> Option<::undangle::reflect::View<'_>> {
            match name { #(#names => Some(#types::show(&self.#named)),)* _ => None }
        }

        #[inline]
        fn try_field_mut(&mut self, name: &[u8]) -> Option<&mut dyn ::undangle::Reflect> {
            match name { #(#names => Some(#types::lend_mut(&mut self.#named)),)* _ => None }
        }

        #[inline]
        fn view(&self) -> ::undangle::reflect::View<'_> {
            ::undangle::reflect::View::Struct(&__SHAPE)
        }

        #[allow(unused_mut)]
        fn from_value(value: ::undangle::reflect::Value) -> ::undangle::Result<Self> {
            let mut given = ::undangle::__derive::Given::of_struct(&__SHAPE, value)?;
            match #default_value {
                Some(default) => given.over(default),
                None => ::core::result::Result::Ok(#construction),
            }
        }

        fn schema_kind() -> ::undangle::reflect::Kind {
            ::undangle::reflect::Kind::Struct(&__SHAPE, #schemas)
        }

        fn is_struct() -> bool {
            true
        }

        fn blank() -> Option<Self> {
            #default_value.or_else(|| Some(#path {
                #(#shown: #types::left_out()?,)*
                #(#skipped: ::core::default::Default::default(),)*
            }))
        }
    }
}

fn enum_methods(variants: &[Record]) -> TokenStream {
    let paths = variants.iter().map(|variant| &variant.path);
    let constructions = variants.iter().map(construction);
    let schemas = variants.iter().map(field_schemas);
    let positions: Vec<usize> = (0..variants.len()).collect();
    let default_value = default_value();
    quote! {
        #[inline]
        fn view(&self) -> ::undangle::reflect::View<'_> {
            let variant = match self { #(#paths { .. } => #positions,)* };
            ::undangle::reflect::View::Enum(&__SHAPE, variant)
        }

        #[allow(unused_mut, unused_variables)]
        fn from_value(value: ::undangle::reflect::Value) -> ::undangle::Result<Self> {
            let (variant, mut given) = ::undangle::__derive::Given::of_enum(&__SHAPE, value)?;
            ::core::result::Result::Ok(match variant {
                #(#positions => #constructions,)*
                _ => ::core::unreachable!("the shape lists every variant"),
            })
        }

        fn blank() -> Option<Self> {
            #default_value
        }

        fn schema_kind() -> ::undangle::reflect::Kind {
            ::undangle::reflect::Kind::Enum(&__SHAPE, ::std::vec![#(#schemas),*])
        }
    }
}
