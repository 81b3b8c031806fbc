// By path, not by package name: that makes the contracts part of this package's bundle and of its types.
export * from '../../contracts/src/index.ts';
