/* Whole files as raw bytes. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "faultline/base/fs.h"

enum { READ_SIZE = 64 * 1024 };

fl_error *fl_file_blocks(const char *path, fl_error *(*take)(void *user, fl_span block), void *user)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return fl_error_errno("%s", path);
	FL_AUTO_FREE char *block = fl_realloc(NULL, READ_SIZE, 1);
	fl_error *error = NULL;
	for (ssize_t size; !error && (size = read(fd, block, READ_SIZE)) != 0;) {
		if (size > 0)
			error = take(user, (fl_span){block, (size_t)size});
		else if (errno != EINTR)
			error = fl_error_errno("%s", path);
	}
	close(fd);
	return error;
}

struct bounded_read {
	const char *path;
	fl_buf *out;
	size_t limit;
	size_t size;
};

static fl_error *too_large(const char *path, size_t limit)
{
	return fl_error_new(FL_ELIMIT, "%s: the file is over the limit of %s bytes", path, FL_GROUPED((int64_t)limit));
}

static fl_error *append_block(void *user, fl_span block)
{
	struct bounded_read *reading = user;
	if ((reading->size += block.size) > reading->limit)
		return too_large(reading->path, reading->limit);
	fl_buf_add(reading->out, block);
	return NULL;
}

fl_error *fl_file_read(const char *path, size_t limit, fl_buf *out)
{
	fl_buf_reserve(out, 0);
	struct stat status;
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && (uintmax_t)status.st_size > limit)
		return too_large(path, limit);
	return fl_file_blocks(path, append_block, &(struct bounded_read){path, out, limit, 0});
}

bool fl_write_all(int fd, fl_span contents)
{
	while (contents.size) {
		ssize_t size = write(fd, contents.data, contents.size);
		if (size < 0 && errno != EINTR)
			return false;
		contents = fl_span_from(contents, size < 0 ? 0 : (size_t)size);
	}
	return true;
}

static bool write_and_close(int fd, fl_span contents)
{
	if (fd < 0)
		return false;
	bool written = fl_write_all(fd, contents);
	int cause = errno;
	bool closed = close(fd) == 0;
	if (!written)
		errno = cause;
	return written && closed;
}

fl_error *fl_file_write(const char *path, fl_span contents)
{
	static atomic_uint serial;
	struct stat old;
	bool exists = stat(path, &old) == 0;
	if (exists && !S_ISREG(old.st_mode)) /* a device or a pipe is written to, never replaced */
		return write_and_close(open(path, O_WRONLY | O_CLOEXEC), contents) ? NULL
		                                                                   : fl_error_errno("cannot write %s", path);

	FL_AUTO_FREE char *target = fl_path_absolute(path);
	FL_AUTO_FREE char *draft = fl_format("%s.%ld-%u.tmp", target, (long)getpid(), serial++);
	int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
	if (write_and_close(fd, contents) && (!exists || chmod(draft, old.st_mode & 07777) == 0) &&
	    rename(draft, target) == 0)
		return NULL;
	fl_error *error = fl_error_errno("cannot write %s", path);
	if (fd >= 0)
		unlink(draft);
	return error;
}

fl_error *fl_own_file_write(const char *path, fl_span contents)
{
	if (fl_path_is_link(path) && unlink(path) != 0)
		return fl_error_errno("cannot replace the link %s", path);
	return fl_file_write(path, contents);
}
