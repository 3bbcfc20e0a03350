"""What stands between a model's output and the public: the authority, the blocklist, and people's decisions."""
