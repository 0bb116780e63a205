#include "runtime/memory/capture.hpp"

#include <algorithm>
#include <memory>
#include <unordered_set>

#include "runtime/launch/driver.hpp"
#include "runtime/support/singleton.hpp"

namespace tilewright {
namespace {

// From this release, an edge has data, and a driver refuses a query that would drop it. The edge
// before a kernel that starts early has some.
constexpr int kFirstWithEdgeData = 12030;

// Empty if they are not known.
std::vector<CUgraphNode> dependencies_of(CUgraphNode node) {
  using Plain = CUresult(CUgraphNode, CUgraphNode*, size_t*);
  using WithData = CUresult(CUgraphNode, CUgraphNode*, CUgraphEdgeData*, size_t*);
  constexpr const char* kName = "cuGraphNodeGetDependencies";
  static auto* const kPlain = driver_function<Plain>(kName);
  static auto* const kWithData = [] {
    int release = 0;
    check_cuda(cudaDriverGetVersion(&release), "cudaDriverGetVersion");
    return release < kFirstWithEdgeData ? nullptr
                                        : driver_function<WithData>(kName, kFirstWithEdgeData);
  }();

  size_t count = 0;
  if (kPlain(node, nullptr, &count) != CUDA_SUCCESS || count == 0) return {};
  std::vector<CUgraphNode> nodes(count);
  std::vector<CUgraphEdgeData> edges(count);
  const CUresult result = kWithData ? kWithData(node, nodes.data(), edges.data(), &count)
                                    : kPlain(node, nodes.data(), &count);
  nodes.resize(result == CUDA_SUCCESS ? count : 0);
  return nodes;
}

// A callback that can be called off, since dropping a CUDA user object always runs its own.
struct Release {
  cudaHostFn_t function;
  void* context;

  static void run(void* self) {
    const std::unique_ptr<Release> release(static_cast<Release*>(self));
    if (release->function) release->function(release->context);
  }
};

}  // namespace

bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check_cuda(cudaStreamIsCapturing(stream, &status), "cudaStreamIsCapturing");
  return status != cudaStreamCaptureStatusNone;
}

Capture::Capture(cudaStream_t stream) {
  using GetInfo = CUresult(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*,
                           const CUgraphNode**, size_t*);
  static auto* const kGetInfo = driver_function<GetInfo>("cuStreamGetCaptureInfo");
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (kGetInfo(stream, &status, &id_, &graph_, nullptr, nullptr) != CUDA_SUCCESS ||
      status != CU_STREAM_CAPTURE_STATUS_ACTIVE) {
    graph_ = nullptr;
    return;
  }
  // Asked apart, because the driver refuses to name dependencies whose edges will have data.
  const CUgraphNode* nodes = nullptr;
  size_t count = 0;
  if (kGetInfo(stream, &status, nullptr, nullptr, &nodes, &count) == CUDA_SUCCESS) {
    dependencies_.assign(nodes, nodes + count);
  }
}

// Breadth first, so the search ends soon at a node that was captured lately.
cudaGraphNode_t Capture::find_ancestor(std::span<const cudaGraphNode_t> nodes) const {
  std::vector<cudaGraphNode_t> ancestors = dependencies_;
  std::unordered_set<cudaGraphNode_t> seen(ancestors.begin(), ancestors.end());
  for (size_t next = 0; next < ancestors.size() && !nodes.empty(); ++next) {
    if (std::ranges::find(nodes, ancestors[next]) != nodes.end()) return ancestors[next];
    for (cudaGraphNode_t node : dependencies_of(ancestors[next])) {
      if (seen.insert(node).second) ancestors.push_back(node);
    }
  }
  return nullptr;
}

void Capture::retain(cudaHostFn_t release, void* context) const {
  if (!graph_) fail(TW_CUDA_ERROR, "the stream's capture has failed at an earlier call");
  stay_loaded();
  auto owned = std::make_unique<Release>();
  cudaUserObject_t object = nullptr;
  check_cuda(
      cudaUserObjectCreate(&object, owned.get(), Release::run, 1, cudaUserObjectNoDestructorSync),
      "cudaUserObjectCreate");
  Release* callback = owned.release();
  const cudaError_t result = cudaGraphRetainUserObject(graph_, object);
  if (result == cudaSuccess) *callback = {release, context};
  cudaUserObjectRelease(object);
  check_cuda(result, "cudaGraphRetainUserObject");
}

}  // namespace tilewright
