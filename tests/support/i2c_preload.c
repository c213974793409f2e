/*
 * Preloaded into a Python process, this answers the i2c-dev ioctls that are made on a regular
 * file. It unpacks them by the kernel's own headers, and hands each message to the chip model in
 * tests/support/i2c_wire.py, in the same interpreter: there is one model, and no second process
 * for a transfer to wait on.
 */
#include <errno.h>
#include <linux/i2c-dev.h>
#include <linux/i2c.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Python's stable ABI. Weak, because programs other than Python inherit LD_PRELOAD too. */
#define PYTHON __attribute__((weak))
typedef struct PyObject PyObject;
PYTHON int PyGILState_Ensure(void);
PYTHON void PyGILState_Release(int state);
PYTHON PyObject *PySys_GetObject(const char *name);
PYTHON PyObject *PyImport_ImportModule(const char *name);
PYTHON PyObject *PyObject_CallMethod(PyObject *object, const char *name, const char *format, ...);
PYTHON long PyLong_AsLong(PyObject *number);
PYTHON void Py_DecRef(PyObject *object);
PYTHON void PyErr_Print(void);

static PyObject *checked(PyObject *result)
{
    if (result == NULL) {
        PyErr_Print();
        abort();
    }
    return result;
}

static PyObject *wire(void)
{
    static PyObject *module;
    if (module == NULL) {
        const char *folder = getenv("I2C_WIRE_FOLDER");
        Py_DecRef(checked(PyObject_CallMethod(PySys_GetObject("path"), "append", "s", folder)));
        module = checked(PyImport_ImportModule("i2c_wire"));
        /* By default a sleep may run 50 us over, which is most of a transfer. */
        prctl(PR_SET_TIMERSLACK, 1UL);
    }
    return module;
}

static int transfer(int fd, const struct i2c_rdwr_ioctl_data *request)
{
    int state = PyGILState_Ensure();
    long error = 0;
    for (unsigned n = 0; n < request->nmsgs && error == 0; n++) {
        const struct i2c_msg *message = &request->msgs[n];
        PyObject *result = checked(PyObject_CallMethod(wire(), "transfer", "iiiki", fd,
                                                       message->addr, message->flags & I2C_M_RD,
                                                       (unsigned long)message->buf, message->len));
        error = PyLong_AsLong(result);
        Py_DecRef(result);
    }
    PyGILState_Release(state);
    errno = (int)error;
    return error == 0 ? (int)request->nmsgs : -1;
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    struct stat file;
    if ((request != I2C_FUNCS && request != I2C_RDWR) || fstat(fd, &file) != 0 ||
        !S_ISREG(file.st_mode)) {
        return (int)syscall(SYS_ioctl, fd, request, argument);
    }
    if (request == I2C_RDWR) {
        return transfer(fd, argument);
    }
    *(unsigned long *)argument = I2C_FUNC_I2C;
    return 0;
}
