// Compiles a job twice: for every processor, and for those with AVX2. A job is a template of
// `Vector`, the widest integer that one instruction can AND.
#pragma once

#include <cstdint>

namespace lifebelt {

#ifdef __GNUC__
using PortableVector [[gnu::vector_size(16)]] = std::uint64_t;
#else
using PortableVector = std::uint64_t;
#endif

#if defined(__x86_64__) && defined(__GNUC__)
using Avx2Vector [[gnu::vector_size(32)]] = std::uint64_t;

inline bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"); }

// `flatten` inlines all that the job calls. FMA stays off, so that both builds round alike.
template <class Job> [[gnu::target("avx2,bmi,bmi2"), gnu::flatten]] void run_avx2(Job job) {
  job.template operator()<Avx2Vector>();
}
#else
inline bool has_avx2() { return false; }

template <class Job> void run_avx2(Job) {}
#endif

template <class Job> void dispatch(bool portable, Job job) {
  if (!portable && has_avx2())
    run_avx2(job);
  else
    job.template operator()<PortableVector>();
}

} // namespace lifebelt
