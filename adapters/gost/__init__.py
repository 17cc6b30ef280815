"""GOST signatures and hashes. Every primitive is libgcrypt's or OpenSSL's."""
