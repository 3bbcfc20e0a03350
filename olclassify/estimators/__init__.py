"""The network, retrieval, ridge regression, the forests and the reranker. They know only arrays."""
