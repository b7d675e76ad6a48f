/* A stand-in for the part of XRT's header that the helper uses. */
typedef void *xrtDeviceHandle;

#ifdef MINOR
#define XRT_VERSION(major, minor) ((major << 16) + (minor))
#define XRT_VERSION_CODE XRT_VERSION(2, MINOR)
#endif
