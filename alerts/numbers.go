package alerts

// This file names every number that decides a verdict.
