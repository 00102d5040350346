// Distributions ship fmt as a shared library only. Compiling its bodies once here serves the static agent, and spares
// every other file the cost of FMT_HEADER_ONLY.
#include <fmt/format-inl.h>

template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl<char>(locale_ref) -> char;
