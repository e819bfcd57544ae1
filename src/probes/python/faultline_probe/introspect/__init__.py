"""What the feature and slice probes share: reading scopes, building syntax, and looking at values safely."""
