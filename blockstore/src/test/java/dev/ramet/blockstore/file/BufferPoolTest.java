package dev.ramet.blockstore.file;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BufferPoolTest {
    private final BufferPool pool = new BufferPool(16, 1);

    @Test
    void lendsFromTheHeapOnlyWhileItsBuffersAreOut() {
        try (BufferPool.Loan first = pool.borrow(8);
                BufferPool.Loan second = pool.borrow(4)) {
            assertThat(first.bytes().isDirect()).isTrue();
            assertThat(second.bytes().isDirect()).isFalse();
            assertThat(second.bytes().remaining()).isEqualTo(4);
        }
        try (BufferPool.Loan again = pool.borrow(16)) {
            assertThat(again.bytes().isDirect()).isTrue();
            assertThat(again.bytes().remaining()).isEqualTo(16);
        }
    }

    @Test
    void aLoanThatIsClosedTwiceIsNotLentTwice() {
        BufferPool.Loan loan = pool.borrow(1);
        loan.close();
        loan.close();

        try (BufferPool.Loan first = pool.borrow(1);
                BufferPool.Loan second = pool.borrow(1)) {
            first.bytes().put(0, (byte) 1);
            assertThat(second.bytes().get(0)).isZero();
        }
    }
}
