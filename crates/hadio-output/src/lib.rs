//! Output compression by Hadoop's property keys, part writers and the commit.
