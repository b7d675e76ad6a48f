/* A stand-in for the part of XRT's header that the helper uses. */
typedef void *xrtDeviceHandle;
