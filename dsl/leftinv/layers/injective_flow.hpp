// f = g after h. The injective generator g decides the manifold, and the bijection h of the latent
// space decides the density on it (Brehmer and Cranmer 2020).
#pragma once

#include "leftinv/language/chain.hpp"
#include "leftinv/layers/act_norm.hpp"
#include "leftinv/layers/convolution.hpp"
#include "leftinv/layers/coupling.hpp"
#include "leftinv/layers/data_units.hpp"
#include "leftinv/layers/haar.hpp"
#include "leftinv/layers/linear.hpp"
#include "leftinv/layers/mix_pairs.hpp"
#include "leftinv/layers/permute.hpp"
#include "leftinv/layers/reshape.hpp"

namespace leftinv {

// InjectiveFlow<T1, R, T2> is T2 after R after T1, and more expansions and bijections may follow.
template <class H, class... G>
  requires rule::Obeyed<decltype(detail::as_bijective<H>())> &&
           rule::Obeyed<decltype(detail::as_injective<H, Chain<G...>>())> &&
           rule::Obeyed<decltype(detail::as_injective<G...>())>
struct InjectiveFlow : Injective<Bijective<H>, Injective<G...>, detail::DataUnits> {
  using Latent = Bijective<H>;
  using Generator = Injective<G...>;
};

template <class F>
concept IsInjectiveFlow = requires {
  typename F::Latent;
  typename F::Generator;
};

// A density for codes: affine couplings, then a scale and a rotation that can whiten.
template <int N, int Couplings = 6, class Conditioner = Mlp<128, 128>>
using LatentFlow =
    Chain<Repeat<Couplings, Coupling<N, Affine, Conditioner>, Reverse>, ActNorm, Linear<N, N>>;

// Bends the flat manifold of the first `Head` of N coordinates: it changes the tail, the head and
// the tail again. It preserves volume, and starts as the identity.
template <int N, int Head, class Conditioner = Mlp<256, 256>>
using Bend = Chain<Coupling<N, Additive, Conditioner, KeepFirst<Head>>,
                   Coupling<N, Additive, Conditioner, KeepLast<N - Head>>,
                   Coupling<N, Additive, Conditioner, KeepFirst<Head>>>;

namespace detail {

template <class TheImage>
using BandsOf =
    Image<4 * TheImage::space.channels, TheImage::space.height / 2, TheImage::space.width / 2>;

template <class Bands, int Hidden, int C = Bands::space.channels>
using Sharpen = Chain<ConvCoupling<C, Additive, ConvNet<Hidden, Hidden>, KeepLast<C / 2>>,
                      ConvCoupling<C, Additive, ConvNet<Hidden, Hidden>>, InverseHaar>;

}  // namespace detail

// After Kothari, Khorashadizadeh, de Hoop and Dokmanic (2021). From N latent numbers: an injective
// ReLU layer, an expansion to `Width`, a bend, an expansion to the Haar bands of the image, two
// convolutional couplings with `Hidden` channels, and the inverse Haar transform.
template <class TheImage, int N = 64, int Width = 4 * N, int Hidden = 16>
  requires(TheImage::space.kind == Space::Kind::image && TheImage::space.height % 2 == 0 &&
           TheImage::space.width % 2 == 0 && N >= 2 && 2 * N <= Width &&
           Width <= TheImage::space.size() && Hidden >= 1)
struct Trumpet
    : InjectiveFlow<LatentFlow<N, 6, Mlp<2 * N, 2 * N>>, Linear<N, 2 * N>, ReLU, MixPairs,
                    Linear<2 * N, Width>, Bend<Width, N, Mlp<Width, Width>>,
                    Linear<Width, TheImage::space.size()>, Unflatten<detail::BandsOf<TheImage>>,
                    detail::Sharpen<detail::BandsOf<TheImage>, Hidden>> {};

}  // namespace leftinv
