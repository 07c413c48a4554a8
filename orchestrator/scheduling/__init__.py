"""Which episode runs where and when: the queue, its workers, this node's capacity, and Slurm."""
