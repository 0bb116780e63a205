/** @file
 * Captures work as a CUDA graph, which then launches at almost no cost to the host.
 */
#pragma once

#include <functional>
#include <memory>

#include "tilewright/tilewright.h"

struct CUgraph_st;
struct CUgraphExec_st;

namespace tilewright::util {

/** A CUDA graph and its executable instance. */
class Graph {
 public:
  /** An empty one, to assign to. */
  Graph() = default;

  /** Captures what `queue_work` queues on the stream, none of which runs yet. */
  Graph(tw_stream stream, const std::function<void()>& queue_work);

  /** Takes over a cudaGraph_t. */
  explicit Graph(CUgraph_st* graph);

  /** The cudaGraph_t; null after keep_only_instance(). */
  [[nodiscard]] CUgraph_st* get() const { return graph_.get(); }

  /** Frees the host's memory for the graph. It can still be launched. */
  void keep_only_instance() { graph_.reset(); }

  /** Sends it to the GPU now. Otherwise the first launch() does, and takes longer. */
  void upload(tw_stream stream) const;

  /** Queues the captured work. */
  void launch(tw_stream stream) const;

 private:
  struct Destroy {
    void operator()(CUgraph_st* graph) const;
    void operator()(CUgraphExec_st* instance) const;
  };

  std::unique_ptr<CUgraph_st, Destroy> graph_;
  std::unique_ptr<CUgraphExec_st, Destroy> instance_;
};

}  // namespace tilewright::util
