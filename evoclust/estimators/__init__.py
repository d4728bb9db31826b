"""scikit-learn front ends."""
