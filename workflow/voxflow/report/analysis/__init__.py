"""What a report computes from a study's stored scores."""
