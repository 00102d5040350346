#include <array>

#include "common/mask/shapes.hpp"

namespace sandglass::mask {
namespace {

using Kind = Shape::Kind;

constexpr Alphabet dotted_digits = base64url_digits.with(".");
constexpr Alphabet parameter_bytes = dotted_digits.with("%+/=~");

constexpr const Alphabet* plain = &alphanumerics;
constexpr const Alphabet* dashed = &base64url_digits;
constexpr const Alphabet* dotted = &dotted_digits;
constexpr const Alphabet* hex = &hex_digits;

// A short prefix has a narrow alphabet and a high minimum, which keep names such as npm_config_registry readable.
constexpr auto shapes = std::to_array<Shape>({
    // GitHub
    {"ghp_", plain, 30},
    {"gho_", plain, 30},
    {"ghu_", plain, 30},
    {"ghs_", plain, 30},
    {"ghr_", plain, 30},
    {"github_pat_", dashed, 30},
    // GitLab
    {"glpat-", dotted, 20},
    {"gldt-", dotted, 20},
    {"glrt-", dotted, 20},
    {"glcbt-", dotted, 20},
    {"glptt-", dotted, 20},
    // OpenAI, Anthropic, OpenRouter, Groq, xAI, Replicate, Hugging Face
    {"sk-", plain, 32},
    {"sk-proj-", dashed, 20},
    {"sk-svcacct-", dashed, 20},
    {"sk-admin-", dashed, 20},
    {"sk-ant-", dashed, 20},
    {"sk-or-v1-", plain, 32},
    {"gsk_", plain, 40},
    {"xai-", plain, 40},
    {"r8_", plain, 37},
    {"hf_", plain, 30},
    // AWS, Google, DigitalOcean
    {"AKIA", &capitals_and_digits, 16},
    {"ASIA", &capitals_and_digits, 16},
    {"AIza", dashed, 35},
    {"ya29.", dotted, 30},
    {"GOCSPX-", dashed, 24},
    {"dop_v1_", hex, 64},
    // Slack
    {"xoxb-", dashed, 20},
    {"xoxp-", dashed, 20},
    {"xoxa-", dashed, 20},
    {"xoxr-", dashed, 20},
    {"xoxs-", dashed, 20},
    {"xoxe-", dashed, 20},
    {"xapp-1-", dashed, 20},
    // npm, PyPI, RubyGems, Docker Hub
    {"npm_", plain, 30},
    {"pypi-AgE", dashed, 40},
    {"rubygems_", hex, 48},
    {"dckr_pat_", dashed, 24},
    // Stripe, SendGrid, Shopify, Vault, Tailscale, age
    {"sk_live_", plain, 20},
    {"sk_test_", plain, 20},
    {"rk_live_", plain, 20},
    {"whsec_", plain, 24},
    {"SG.", dotted, 60},
    {"shpat_", hex, 32},
    {"hvs.", dashed, 24},
    {"tskey-", dashed, 24},
    {"AGE-SECRET-KEY-1", &capitals_and_digits, 50},

    {"eyJ", dotted, 8, Kind::jwt},
    {"-----BEGIN ", nullptr, 0, Kind::private_key},
    {"://", nullptr, 0, Kind::url},
    {":\\/\\/", nullptr, 0, Kind::url},
    // The rest of the word is too common an ending to search for.
    {"authoriz", &parameter_bytes, 4, Kind::header},
    // In the Authorization header of an AWS request.
    {", signature=", hex, 64, Kind::parameter},

    {"sig=", &parameter_bytes, 16, Kind::parameter},
    {"signature=", &parameter_bytes, 16, Kind::parameter},
    {"x-amz-signature=", &parameter_bytes, 8, Kind::parameter},
    {"x-amz-credential=", &parameter_bytes, 8, Kind::parameter},
    {"x-amz-security-token=", &parameter_bytes, 8, Kind::parameter},
    {"x-goog-signature=", &parameter_bytes, 8, Kind::parameter},
    {"token=", &parameter_bytes, 16, Kind::parameter},
    {"access_token=", &parameter_bytes, 8, Kind::parameter},
    {"private_token=", &parameter_bytes, 8, Kind::parameter},
    {"client_secret=", &parameter_bytes, 8, Kind::parameter},
    {"api_key=", &parameter_bytes, 8, Kind::parameter},
});

}  // namespace

std::span<const Shape> all_shapes() { return shapes; }

}  // namespace sandglass::mask
